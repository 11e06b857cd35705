package admin_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/service/policyreeval"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// pipeline is the API of a whole stack with the example catalog.
type pipeline struct {
	*instance
	stack *dev.Stack
}

func startPipeline(t *testing.T) pipeline {
	p := startEmptyPipeline(t, nil)
	testkit.Check(t, p.stack.AddExample(t.Context()))
	return p
}

func startEmptyPipeline(t *testing.T, settings map[string]string) pipeline {
	stack := testkit.Start(t, map[string]string{dev.AdminToken: token}, settings)
	url := stack.Settings[dev.AdminURL]
	client := must.Get(adminclient.New(adminclient.Config{URL: url, Token: token}))
	return pipeline{&instance{Client: client, t: t, url: url, spec: loadSpec(t)}, stack}
}

func (p pipeline) match(user string) trustedmatch.Response {
	return must.Get(p.stack.Visitor().Match(p.t.Context(), dev.Package42.Seller, []trustedmatch.Identity{{Type: "rampid", Token: user}}, dev.Package42.ID))
}

func (p pipeline) expectEligible(user string, want bool) {
	p.t.Helper()
	if got := len(p.match(user).Eligible) > 0; got != want {
		p.t.Errorf("%s is eligible: %v", user, got)
	}
}

// capUsers shows the example's package to each user as often as its policy allows.
func (p pipeline) capUsers(users ...string) {
	for _, user := range users {
		token := p.match(user).Chunks
		for i := range 5 {
			if err := p.stack.Visitor().Fire(p.t.Context(), dev.Package42, fmt.Sprint(user, i), token); err != nil {
				p.t.Fatal(err)
			}
		}
	}
	if err := p.stack.AwaitCaughtUp(p.t.Context()); err != nil {
		p.t.Fatal(err)
	}
}

func TestEraseAnswersOnceTheCapIsGone(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	p.capUsers("abc", "def")
	p.expectEligible("abc", false)
	for body, field := range map[string]string{
		`[]`: "identities", `["rampid:def","secret"]`: "identities[1]", `["maid:00000000-0000-0000-0000-000000000000"]`: "identities[0]",
		// Each of these would hash to a key that nobody has.
		`["rampid:secret,id5:def"]`: "identities[0]", `["rampid:def","rampid:secret\u200b"]`: "identities[1]", `["rampid:“secret”"]`: "identities[0]", `["rampid:'secret'"]`: "identities[0]",
	} {
		if answer := p.expect("POST /v1/erase", `{"identities":`+body+"}", 400, `"`+field+`"`); strings.Contains(answer, "secret") {
			t.Errorf("the refusal repeats a token: %s", answer)
		}
	}
	p.expect("POST /v1/erase", `{"identities":["rampid:abc"," RampID:abc"]}`, 200, `{"revision":6,"identities":1,"impressions":5,"swept":true}`)
	p.expectEligible("abc", true)
	p.expectEligible("def", false)
	p.expect("GET /v1/sweeps", "", 200, `"identities_erased":1`)
	p.expect("GET /v1/history?limit=1", "", 200, `"kind":"erase","identities":1}`)
}

func TestAnAuditFindsWhatARepairMends(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	p.capUsers("abc", "def")
	key := must.Get(p.Inspect(t.Context(), []string{"rampid:abc"}, 0)).Identities[0].Key
	if err := p.stack.Caps.DeleteCap(t.Context(), key, []catalog.Ref{dev.Package42}); err != nil {
		t.Fatal(err)
	}
	// Identity Match would not show it: the example's policy has it count the logs too.
	expectEntry := func(want bool) {
		t.Helper()
		if got := must.Get(p.stack.Caps.AnyCapped(t.Context(), []identity.Key{key}, []catalog.Ref{dev.Package42}))[0]; got != want {
			t.Errorf("abc has an entry: %v", got)
		}
	}
	p.expect("POST /v1/audit", "", 200, `"users_done":2,"users_total":2,"entries_raised":1,"entries_lowered":0`)
	expectEntry(false)

	p.expect("POST /v1/repair", "", 200, `"revision":6`)
	must.Get(p.AwaitSweep(t.Context(), 6, nil))
	expectEntry(true)
	if found := must.Get(p.Audit(t.Context(), nil)); found.Done != 2 || found.Changed() != 0 {
		t.Errorf("after the repair: %+v", found)
	}
}

func TestATagFromTheAPIPassesItsCheck(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	p.expect("GET /v1/pixel", "", 200, `{"pixel_url":"`+p.stack.Settings[dev.PixelURL]+`"}`)
	p.expect("POST /v1/pixel/tag", `{"seller_agent_url":"seller-a.example","dialect":"html"}`, 400, `"field":"dialect"`)
	p.expect("POST /v1/pixel/tag", `{"seller_agent_url":"new.example"}`, 200, `"registered":false`)
	var tag api.Tag
	if err := json.Unmarshal([]byte(p.expect("POST /v1/pixel/tag", `{"seller_agent_url":"seller-a.example"}`, 200, `"registered":true`)), &tag); err != nil {
		t.Fatal(err)
	}
	fired := strings.Replace(tag.URL, "{PACKAGE_ID}", "pkg-42", 1) + "&tmpx=" + p.match("abc").Chunks[0].Value
	p.expect("POST /v1/pixel/check", fmt.Sprintf(`{"url":%q}`, fired), 200, `"result":"accepted"`)
	p.expect("POST /v1/pixel/check", fmt.Sprintf(`{"url":%q}`, strings.Replace(fired, "seller-a", "seller-b", 1)), 200, `"status":403`)
	p.expect("POST /v1/pixel/outlook", `{"seller_agent_url":"seller-a.example","package_id":"pkg42","impression_id":"1","at":"`+time.Now().Format(time.RFC3339)+`"}`, 200, `"fate":"unregistered"`)
	p.expect("POST /v1/pixel/outlook", `{"seller_agent_url":"seller-a.example","package_id":"pkg42"}`, 400, "impression_id")
	p.expect("GET /v1/tallies", "", 200, `"sellers":[]`)
	p.expect("GET /v1/tallies?from=2027-01-02&to=2027-01-01", "", 400, `"field":"to"`)
	p.expect("GET /v1/traffic", "", 200, `"refusals":[]`)
}

func TestIngestsSecretsAreOptional(t *testing.T) {
	if _, err := app.Fill[policyreeval.Program](func(name string) string { return map[string]string{dev.AdminToken: token}[name] }); err != nil {
		t.Errorf("policy-reeval does not start: %v", err)
	}
	api := startAPI(t)
	api.expect("GET /v1/pixel", "", 200, "check_problem")
	api.expect("POST /v1/pixel/tag", `{"seller_agent_url":"a.example"}`, 409, "CAPLINE_PIXEL_SECRET")
	api.expect("POST /v1/pixel/check", `{"url":"/imp"}`, 409, "CAPLINE_TMPX_KEYS")
}
