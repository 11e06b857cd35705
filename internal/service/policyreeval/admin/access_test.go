package admin_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/service/policyreeval/admin"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

const (
	reader, editor, acme = "the reader's token", "the editor's token", "the token of acme"
	tokenFile            = `tokens:
  - {name: rita, role: read, token: "` + reader + `"}
  - {name: ed, role: edit, token: "` + editor + `"}
  - {name: ana, role: admin, token: "` + acme + `", prefixes: ["acme:"]}
`
)

// startTeams has two teams' policies and packages, which the user rampid:abc has seen.
// All that belongs to the other team has "rival" in its name.
func startTeams(t *testing.T) (p pipeline, path string) {
	path = servers.WriteFile(t, "tokens.yaml", tokenFile)
	p = startEmptyPipeline(t, map[string]string{"CAPLINE_ADMIN_TOKENS_FILE": path})
	for _, label := range []policy.Label{"acme:1", "acme2:rival", "rival:1"} {
		must.Get(p.PutPolicy(t.Context(), label, daily(1)))
	}
	packages := map[catalog.PackageID][]policy.Label{"own": {"acme:1"}, "shared": {"acme:1", "rival:1"}, "rival": {"rival:1"}, "rival-bare": nil, "rival-gone": {"rival:1"}}
	for id, labels := range packages {
		must.Get(p.PutPackage(t.Context(), catalog.Package{Ref: refOf(id), Labels: labels}))
	}
	for id := range packages {
		// Only the rival has seen the second identity.
		user := []trustedmatch.Identity{{Type: "rampid", Token: "abc"}}
		if id == "rival" {
			user = append(user, trustedmatch.Identity{Type: "rampid", Token: "def"})
		}
		answer := must.Get(p.stack.Visitor().Match(t.Context(), dev.Package42.Seller, user))
		testkit.Check(t, p.stack.Visitor().Fire(t.Context(), refOf(id), string(id), answer.Chunks))
	}
	must.Get(p.DeletePackage(t.Context(), refOf("rival-gone")))
	must.Get(p.Block(t.Context(), "rampid:ghi"))
	testkit.Check(t, p.stack.AwaitCaughtUp(t.Context()))
	return p, path
}

func refOf(id catalog.PackageID) catalog.Ref {
	return catalog.Ref{Seller: dev.Package42.Seller, ID: id}
}

func named(id string) string {
	return `"seller_agent_url":"seller-a.example","package_id":"` + id + `"`
}

func packageWith(id, labels string) string { return "{" + named(id) + `,"fcap_keys":[` + labels + "]}" }

// attempt is a request by the token that is limited to acme:, and its answer's status and some of its text.
type attempt struct {
	target, body string
	status       int
	text         string
}

type routeCase struct {
	role     api.Role
	attempts []attempt
}

// routeCases says of each route which role it needs, and what it does for a limited token.
func routeCases(p pipeline) map[string]routeCase {
	const (
		query   = "?seller_agent_url=seller-a.example&package_id="
		user    = `{"identities":["rampid:abc"]}`
		limited = "limited to labels that start with acme:"
	)
	refused := []attempt{{"", user, 403, limited}}
	ownPolicy := `{"fcap_key":"acme:1","max_impression_count":1,"window":{"interval":1,"unit":"days"}}`
	ownCatalog := `{"policies":[` + ownPolicy + `],"packages":[` + packageWith("own", `"acme:1"`) + "," + packageWith("shared", `"acme:1"`) + "]}"
	catalogs := func(query, text string) []attempt {
		return []attempt{
			{query, ownCatalog, 200, text},
			{query, `{"policies":[` + ownPolicy + "]}", 403, "shared of"},
			{query, strings.Replace(ownCatalog, "acme:1", "rival:1", 1), 403, limited},
			{query, strings.Replace(ownCatalog, `"own"`, `"rival"`, 1), 403, limited},
		}
	}
	pixel := func(id string) string {
		tag := must.Get(decoded[api.Tag](p.expect("POST /v1/pixel/tag", "{"+named(id)+"}", 200, "")))
		return fmt.Sprintf(`{"url":%q}`, tag.URL+"&tmpx="+p.match("abc").Chunks[0].Value)
	}
	outlook := func(id string) string {
		return "{" + named(id) + `,"impression_id":"1","at":"` + time.Now().Format(time.RFC3339) + `"}`
	}
	change := func(fields string) string { return `{"changes":[{` + fields + "}]}" }
	return map[string]routeCase{
		"GET /v1/me": {api.Read, []attempt{{"", "", 200, `{"name":"ana","role":"admin","prefixes":["acme:"],"routes":["DELETE /v1/packages"`}}},
		"GET /v1/policies": {api.Read, []attempt{
			{"", "", 200, `"total":1`}, {"?q=riv", "", 200, `"total":0`}, {"?fcap_key=rival:1", "", 403, limited},
		}},
		"GET /v1/policies/{fcap_key}":    {api.Read, []attempt{{"acme:1", "", 200, "acme:1"}, {"rival:1", "", 403, limited}, {"acme2:rival", "", 403, limited}}},
		"PUT /v1/policies/{fcap_key}":    {api.Editor, []attempt{{"acme:1", ownPolicy, 200, `"changed":false`}, {"rival:1", fiveADay, 403, limited}}},
		"DELETE /v1/policies/{fcap_key}": {api.Editor, []attempt{{"acme:2", "", 404, "has no policy"}, {"rival:1", "", 403, limited}}},
		"GET /v1/packages": {api.Read, []attempt{
			{"", "", 200, `"total":2`}, {"?q=riv", "", 200, `"total":0`}, {"?fcap_key=rival:1", "", 403, limited},
			{query + "shared", "", 200, `"fcap_keys":["acme:1"]`}, {query + "rival", "", 404, "has no package"},
		}},
		"PUT /v1/packages": {api.Editor, []attempt{
			{"", packageWith("own", `"acme:1"`), 200, `"changed":false`}, {"", packageWith("own", `"acme:1","rival:1"`), 403, limited},
			{"", packageWith("own", ""), 403, limited}, {"", packageWith("shared", `"acme:2"`), 403, limited},
			{"", packageWith("rival", `"acme:1"`), 403, limited}, {"", packageWith("rival-bare", `"acme:1"`), 403, limited},
			{"", packageWith("rival-gone", `"acme:1"`), 403, limited},
		}},
		"DELETE /v1/packages":      {api.Editor, []attempt{{query + "shared", "", 403, limited}, {query + "rival", "", 404, "has no package"}}},
		"GET /v1/catalog":          {api.Read, []attempt{{"", "", 200, `"shared"`}, {"?revision=8", "", 200, `"shared"`}}},
		"POST /v1/catalog":         {api.Editor, catalogs("?prune=true", `"edits":[],"unlisted":0`)},
		"POST /v1/catalog/preview": {api.Read, catalogs("?prune=true", `"labels_touched":0`)},
		"POST /v1/preview": {api.Read, []attempt{
			// The rival's cap on the shared package does not show in the effect either.
			{"?exact=true", change(`"kind":"delete_policy","fcap_key":"acme:1"`), 200, `"freed":{"value":1`},
			{"", change(`"kind":"delete_policy","fcap_key":"rival:1"`), 400, "has no policy"},
			{"", change(`"kind":"put_policy","fcap_key":"rival:1","policy":` + fiveADay), 403, limited},
			{"", change(`"kind":"delete_package",` + named("shared")), 403, limited},
		}},
		"GET /v1/history": {api.Read, []attempt{
			{"", "", 200, `"shared"`}, {"?before=4&limit=1", "", 200, `"fcap_key":"acme:1"`},
			{"?package_id=rival-gone", "", 200, `"changes":[]`}, {"?fcap_key=rival:1", "", 403, limited},
		}},
		"GET /v1/reports/{fcap_key}": {api.Read, []attempt{{"acme:1?rows=true", "", 200, `"tallies":[]`}, {"rival:1", "", 403, limited}}},
		"GET /v1/sweeps":             {api.Read, []attempt{{"", "", 200, `"sweeps":[]`}}},
		"GET /v1/pixel":              {api.Read, []attempt{{"", "", 200, "pixel_url"}}},
		"POST /v1/pixel/tag": {api.Editor, []attempt{
			{"", "{" + named("own") + "}", 200, `"registered":true`}, {"", "{" + named("shared") + "}", 403, limited},
			{"", "{" + named("rival") + "}", 403, limited}, {"", `{"seller_agent_url":"seller-a.example"}`, 403, limited},
		}},
		"POST /v1/pixel/check":   {api.Read, []attempt{{"", pixel("shared"), 200, "caps on acme:1"}, {"", pixel("rival"), 403, limited}}},
		"POST /v1/pixel/outlook": {api.Read, []attempt{{"", outlook("shared"), 200, "fate"}, {"", outlook("rival"), 403, limited}, {"", outlook("rivel"), 403, limited}}},
		"POST /v1/inspect": {api.Read, []attempt{
			{"", user, 200, `"asked":1,"impressions":2}],"labels":[{"fcap_key":"acme:1"`},
			{"", user, 200, `"impressions_total":2,"stored":{"agrees":true,"entries":0,`},
			{"", `{"identities":["rampid:def"]}`, 200, `"impressions":0}],"labels":[],"impressions":[]`},
		}},
		"GET /v1/tallies":  {api.Read, refused},
		"GET /v1/traffic":  {api.Read, refused},
		"GET /v1/blocks":   {api.Read, refused},
		"POST /v1/block":   {api.Admin, refused},
		"POST /v1/unblock": {api.Admin, refused},
		"POST /v1/erase":   {api.Admin, refused},
		"POST /v1/audit":   {api.Admin, refused},
		"POST /v1/repair":  {api.Admin, refused},
	}
}

func decoded[T any](answer string) (value T, err error) {
	err = json.Unmarshal([]byte(answer), &value)
	return value, err
}

func TestEveryRouteKeepsATokenToItsRoleAndItsLabels(t *testing.T) {
	t.Parallel()
	p, _ := startTeams(t)
	before := must.Get(p.Sweeps(t.Context())).Revision
	cases := routeCases(p)
	rights := map[string]api.Rights{}
	for _, holder := range []string{token, reader, editor} {
		rights[holder] = must.Get(must.Get(adminclient.New(adminclient.Config{URL: p.url, Token: holder})).Me(t.Context()))
	}
	for _, route := range rights[token].Routes {
		c := cases[route]
		if len(c.attempts) == 0 {
			t.Errorf("decide who may call %s: add it to routeAccess and to routeCases", route)
			continue
		}
		bare := regexp.MustCompile(`{\w+}`).ReplaceAllString(route, "")
		for _, a := range c.attempts {
			answer := p.expectWith(acme, bare+a.target, a.body, a.status, a.text)
			// A refusal may repeat a name that the request gave.
			if strings.Contains(answer, "rival") && (a.status == 200 || !strings.Contains(a.target+a.body, "rival")) {
				t.Errorf("%s%s shows the other team's: %s", bare, a.target, answer)
			}
		}
		for _, holder := range []string{reader, editor} {
			if first := c.attempts[0]; !rights[holder].Role.Includes(c.role) {
				p.expectWith(holder, bare+first.target, first.body, 403, "needs the role "+string(c.role))
			} else if !slices.Contains(rights[holder].Routes, route) {
				t.Errorf("the role %s lacks %s", rights[holder].Role, route)
			}
		}
	}
	p.expectWith(reader, "POST /v1/catalog?dry_run=true", `{"packages":[`+onePackage+"]}", 200, "put_package")
	if after := must.Get(p.Sweeps(t.Context())).Revision; after != before {
		t.Errorf("the revision went from %d to %d", before, after)
	}
}

func TestALimitedTokenChangesAndFollowsItsOwn(t *testing.T) {
	t.Parallel()
	p, _ := startTeams(t)
	p.expectWith(acme, "POST /v1/catalog?prune=true", `{"packages":[`+packageWith("new", `"acme:2"`)+","+packageWith("shared", `"acme:1"`)+"]}", 200, `"changed":true`)
	p.expect("GET /v1/policies", "", 200, `"total":2`)
	p.expect("GET /v1/packages", "", 200, `"total":4`)
	p.expect("GET /v1/packages?fcap_key=rival:1", "", 200, `"total":2`)
	p.expect("GET /v1/history?limit=1", "", 200, `"by":"ana","kind":"delete_policy","fcap_key":"acme:1","old_policy":{`)

	p.expectWith(editor, "PUT /v1/packages", packageWith("shared", `"acme:1","rival:2"`), 200, `"changed":true`)
	p.expectWith(acme, "GET /v1/history?limit=1", "", 200, `"kind":"delete_policy"`)
	p.expectWith(editor, "PUT /v1/packages", packageWith("shared", `"rival:2"`), 200, `"changed":true`)
	p.expectWith(acme, "GET /v1/history?limit=1", "", 200, `"by":"ed","kind":"delete_package"`)
	p.expectWith(acme, "GET /v1/packages", "", 200, `"total":1`)
}

func TestTheTokenFileIsReadAgainWhenItChanges(t *testing.T) {
	t.Parallel()
	path := servers.WriteFile(t, "tokens.yaml", tokenFile)
	p := startEmptyPipeline(t, map[string]string{"CAPLINE_ADMIN_TOKENS_FILE": path})
	p.expectWith(reader, "GET /v1/me", "", 200, "rita")
	const next = "the reader's next token"
	testkit.Check(t, os.WriteFile(path, []byte(strings.Replace(tokenFile, reader, next, 1)), 0o600))
	client := must.Get(adminclient.New(adminclient.Config{URL: p.url, Token: next}))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if _, err := client.Me(t.Context()); err == nil {
			break
		}
	}
	p.expectWith(next, "GET /v1/me", "", 200, "rita")
	p.expectWith(reader, "GET /v1/me", "", 401, "token")
	p.expect("GET /v1/me", "", 200, `"name":"admin","role":"admin"`)
}

func TestAWrongTokenFileIsRefusedWithoutQuotingIt(t *testing.T) {
	const secret = "s3cret-0123456789"
	item := func(fields string) string { return "tokens:\n  - {token: " + secret + ", " + fields + "}\n" }
	for text, cause := range map[string]string{
		"":                             "tokens: []",
		"tokens: " + secret:            "line 1",
		"tokens:\n  - " + secret + ":": "line 2",
		"tokens: *" + secret:           "write YAML",
		"version: 2":                   "version 1",
		"tokens: [{name: a, role: read, token: s3cret}]": "16 characters",
		item("role: read"):                            "name must",
		item("name: admin, role: read"):               "stands for",
		item("name: " + secret + ", role: read"):      "holds the token",
		item("name: a"):                               "role must",
		item("name: a, role: " + secret):              "role must",
		item(`name: a, role: read, prefix: "a:"`):     "line 2",
		item("name: a, role: read, prefixes: []"):     "prefixes must",
		item("name: a, role: read, prefixes: null"):   "prefixes must",
		item("name: a, role: read, prefixes: [acme]"): "end in a colon",
		item("name: a, role: read") + "  - {name: b, role: edit, token: " + secret + "}": "item 2: an item above",
	} {
		_, err := admin.New(admin.Config{Token: token, TokenFile: servers.WriteFile(t, "tokens.yaml", text)}, admin.Dependencies{}, zap.NewNop(), nil)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}
