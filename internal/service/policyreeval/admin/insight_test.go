package admin_test

import (
	"strings"
	"testing"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/must"
)

func TestInsightRoutesAnswerAsDocumentedAndNameWhatIsWrong(t *testing.T) {
	p := startPipeline(t)
	stack, ctx := p.stack, t.Context()
	user := []trustedmatch.Identity{{Type: "rampid", Token: "abc"}, {Type: "id5", Token: "def"}}
	token := must.Get(stack.Visitor().Match(ctx, dev.Package42.Seller, user)).Chunks
	for id := range strings.FieldsSeq("1 2 3 4 5") {
		if err := stack.Visitor().Fire(ctx, dev.Package42, id, token); err != nil {
			t.Fatal(err)
		}
	}
	if err := stack.AwaitCaughtUp(ctx); err != nil {
		t.Fatal(err)
	}
	revision := stack.Catalog.Snapshot().Revision()

	const (
		weekly  = `"max_impression_count":2,"window":{"interval":7,"unit":"days"}`
		pkg42   = `"seller_agent_url":"HTTPS://Seller-A.example","package_id":"pkg-42"`
		reports = "GET /v1/reports/campaign:42"
	)
	change := func(fields string) string { return `{"changes":[{` + fields + `}]}` }
	for _, c := range []struct {
		request, body string
		status        int
		says          string
	}{
		{"POST /v1/inspect", `{"identities":["rampid:abc","rampid:abc","00000000000000000000000000000001"]}`, 200, `"asked":3,"impressions":0`},
		{"POST /v1/inspect?limit=0", `{"identities":["id5:def"]}`, 200, `"impressions":[],"impressions_total":5`},
		{"POST /v1/inspect", `{"identities":["rampid:abc","secret"]}`, 400, `identities[1]`},
		{"POST /v1/inspect", `{"identities":[]}`, 400, `1 to 16`},
		{"POST /v1/inspect?identities=rampid:abc", ``, 400, `is not a parameter`},

		{"POST /v1/erase?dry_run=true", `{"identities":["rampid:abc"]}`, 200, `"shared":false,"erased":false`},
		{"POST /v1/erase?dry_run=true&with_linked=true", `{"identities":["rampid:abc"]}`, 200, `"identities":2,"impressions":5,"swept":false,"dry_run":true`},
		{"POST /v1/erase?dry_run=maybe", `{"identities":["rampid:abc"]}`, 400, `true or false`},

		{"POST /v1/preview", change(`"kind":"put_policy","fcap_key":"campaign:42","policy":{"strict":true,` + weekly + `}`), 200, `"strict":true`},
		{"POST /v1/preview", change(`"kind":"put_policy","fcap_key":"campaign:42","policy":{` + weekly + `}`), 200, `"changed":{"value":2,"margin":0}`},
		{"POST /v1/preview?exact=true", change(`"kind":"put_policy","policy":{"fcap_key":"campaign:42",` + weekly + `}`), 200, `"changed":{"value":2,`},
		{"POST /v1/preview", change(`"kind":"delete_policy","fcap_key":"campaign:42"`), 200, `"newly_capped":{"value":0,`},
		{"POST /v1/preview", change(`"kind":"put_package","package":{` + pkg42 + `,"fcap_keys":[]}`), 200, `"identities":{"value":2,`},
		{"POST /v1/preview", change(`"kind":"delete_package",` + pkg42), 200, `"changed":{"value":0,`},
		{"POST /v1/preview", change(`"kind":"delete_policy","fcap_key":"campaign:43"`), 400, `changes[0].fcap_key`},
		{"POST /v1/preview", change(`"kind":"put_policy","fcap_key":"a:b","policy":{"fcap_key":"a:c",` + weekly + `}`), 400, `but its policy says`},
		{"POST /v1/preview", change(`"kind":"put_policy","fcap_key":"a:b","policy":{"max_impression_count":1,"window":{"interval":9,"unit":"months"}}`), 400, `CAPLINE_RETENTION`},
		{"POST /v1/preview", change(`"kind":"put_package","package":{` + pkg42 + `}`), 400, `changes[0].fcap_keys`},
		{"POST /v1/preview", change(`"kind":"put_policy"`), 400, `changes[0].policy`},
		{"POST /v1/preview", change(`"kind":"erase"`), 400, `changes[0].kind`},
		{"POST /v1/preview", `{}`, 400, `at least one`},
		{"POST /v1/catalog/preview", `{"policies":[{"fcap_key":"campaign:42",` + weekly + `}]}`, 200, `"changed":{"value":2,`},
		{"POST /v1/catalog/preview", `{}`, 200, `"labels_touched":0`},
		{"POST /v1/catalog/preview?prune=true", `{}`, 200, `"labels_touched":2`},

		{reports + "?rows=true", ``, 200, `"package_id":"pkg-42","impressions":5`},
		{reports + "?to=2001-01-01", ``, 200, `"from":"2001-01-01","to":"2001-01-01","time_zone":"UTC","impressions":0`},
		{reports + "?from=01/02/2027", ``, 400, `year first`},
		{reports + "?from=2027-01-02&to=2027-01-01", ``, 400, `before the first`},
		{reports + "0", ``, 404, `no package has ever had it`},
	} {
		if answer := p.expect(c.request, c.body, c.status, c.says); strings.Contains(answer, "secret") {
			t.Errorf("%s repeats a token: %s", c.request, answer)
		}
	}
	if now := must.Get(stack.Catalog.Sync(ctx)).Revision(); now != revision {
		t.Errorf("the catalog went from revision %d to %d", revision, now)
	}
}
