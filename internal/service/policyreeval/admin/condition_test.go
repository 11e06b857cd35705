package admin_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func daily(most int) policy.Policy {
	return policy.Policy{Max: most, Window: policy.Window{Interval: 1, Unit: policy.Days}}
}

func statusOf(_ api.Outcome, err error) int {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Status
	}
	return must.Get(http.StatusOK, err)
}

func etagOf(a *instance, label policy.Label) adminclient.ETag {
	_, etag, err := a.PolicyWithETag(a.t.Context(), label)
	return must.Get(etag, err)
}

func TestAStaleConditionGetsThePresentValueAndWritesNothing(t *testing.T) {
	server := startAPI(t)
	const put, remove = "PUT /v1/policies/a:b", "DELETE /v1/policies/a:b"
	when := func(header, value string) *instance {
		conditional := *server
		conditional.header = http.Header{header: {value}}
		return &conditional
	}
	when("If-Match", "*").expect(put, fiveADay, 412, "was deleted")
	when("If-None-Match", "*").expect(put, fiveADay, 200, `"revision":1`)
	when("If-None-Match", "*").expect(put, fiveADay, 412, "exists already")
	stale := string(etagOf(server, "a:b"))
	must.Get(server.PutPolicy(t.Context(), "a:b", daily(2)))
	fresh := string(etagOf(server, "a:b"))
	when("If-Match", stale).expect(put, fiveADay, 412, fmt.Sprintf(`"present":{"etag":%q,"policy":{"fcap_key":"a:b","max_impression_count":2`, fresh))
	for _, wrong := range []string{stale, "", "W/" + fresh, strings.Trim(fresh, `"`)} {
		when("If-Match", wrong).expect(remove, "", 412, "")
	}
	when("If-Match", stale+", "+fresh).expect(remove, "", 200, `"revision":3`)
	when("If-Match", fresh).expect(put, fiveADay, 412, "was deleted")

	ref := catalog.Ref{Seller: "https://seller.example/", ID: "pkg/1 &é"}
	when("If-None-Match", "*").expect("PUT /v1/packages", onePackage, 200, `"revision":4`)
	_, etag, err := server.PackageWithETag(t.Context(), ref)
	must.Get(server.IfMatch(must.Get(etag, err)).PutPackage(t.Context(), catalog.Package{Ref: ref, Status: policy.Paused}))
	when("If-Match", string(etag)).expect("DELETE "+itsQuery, "", 412, `"fcap_keys":[],"active":false`)
	server.expect("GET /v1/packages?active=false", "", 200, `{"revision":5,"packages":[{`)
	server.expect("GET /v1/packages?active=true", "", 200, `"total":0`)
}

func TestOfEditsThatRaceOnTwoInstancesExactlyOneIsMade(t *testing.T) {
	first := startAPI(t)
	servers := []*instance{first, startInstance(t, first.kafka)}
	const rounds, racers = 20, 6
	for round := range rounds {
		statuses := make([]int, racers)
		var racing sync.WaitGroup
		conditional := (*adminclient.Client).IfAbsent
		if round > 0 {
			etag := etagOf(first, "a:b")
			conditional = func(c *adminclient.Client) *adminclient.Client { return c.IfMatch(etag) }
		}
		for n := range racers {
			client := conditional(servers[n%2].Client)
			racing.Go(func() { statuses[n] = statusOf(client.PutPolicy(t.Context(), "a:b", daily(1+round*racers+n))) })
		}
		racing.Wait()
		winner := slices.Index(statuses, 200)
		if slices.Sort(statuses); !slices.Equal(statuses, []int{200, 412, 412, 412, 412, 412}) {
			t.Fatalf("round %d: %v", round, statuses)
		}
		for _, server := range servers {
			if got := must.Get(server.Policy(t.Context(), "a:b")); got.Max != 1+round*racers+winner {
				t.Fatalf("round %d: racer %d won, and the maximum is %d", round, winner, got.Max)
			}
		}
	}
	history := must.Get(startInstance(t, first.kafka).History(t.Context(), adminclient.HistoryFilter{}))
	if len(history.Changes) != rounds || history.Revision == rounds {
		t.Fatalf("the history has %d changes of %d records: want %d, and some that lost on the topic", len(history.Changes), history.Revision, rounds)
	}
	for i, c := range history.Changes[:rounds-1] {
		if c.By != "admin" || c.OldPolicy.Max != history.Changes[i+1].Policy.Max {
			t.Errorf("revision %d is by %q and replaced %+v", c.Revision, c.By, c.OldPolicy)
		}
	}
}

func TestEditsOnTwoInstancesAllTakeEffect(t *testing.T) {
	first := startAPI(t)
	must.Get(first.PutPolicy(t.Context(), "a:b", daily(1)))
	var racing sync.WaitGroup
	for _, server := range []*instance{first, startInstance(t, first.kafka)} {
		racing.Go(func() {
			for range 15 {
				must.Get(server.EditPolicy(t.Context(), "a:b", func(p *policy.Policy) error { p.Max++; return nil }))
			}
		})
	}
	racing.Wait()
	first.expect("GET /v1/policies/a:b", "", 200, `"max_impression_count":31`)
}

// An apply compares with the catalog as it was before its body was read, so a slow body lets another change in between.
func TestApplyKeepsAChangeThatWasMadeSinceItsDifference(t *testing.T) {
	first := startAPI(t)
	second := startInstance(t, first.kafka)
	body := func(most int) string {
		return fmt.Sprintf(`{"policies":[{"fcap_key":"a:b","max_impression_count":%d,"window":{"interval":1,"unit":"days"}},{"fcap_key":"c:%d",%s]}`, most, most, fiveADay[1:])
	}
	applyAround := func(most int, meanwhile func()) *httptest.ResponseRecorder {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/catalog", &slowBody{strings.NewReader(body(most)), sync.OnceFunc(meanwhile)})
		request.Header.Set("Authorization", "Bearer "+token)
		response := httptest.NewRecorder()
		first.server.ServeHTTP(response, request)
		return response
	}
	if got := applyAround(7, func() { must.Get(second.PutPolicy(t.Context(), "a:b", daily(2))) }); got.Code != 409 || !strings.Contains(got.Body.String(), "policy a:b was changed") {
		t.Errorf("got %d %s", got.Code, got.Body)
	}
	second.expect("GET /v1/policies?fcap_key=a:b", "", 200, `"max_impression_count":2`)
	second.expect("GET /v1/policies?limit=1", "", 200, `"total":2`)
	if got := applyAround(8, func() { second.expect("POST /v1/catalog", body(8), 200, `"changed":true`) }); got.Code != 200 || !strings.Contains(got.Body.String(), `"changed":false,"edits":[]`) {
		t.Errorf("beside an apply of the same file: %d %s", got.Code, got.Body)
	}
}

type slowBody struct {
	io.Reader
	meanwhile func()
}

func (b *slowBody) Read(p []byte) (int, error) {
	b.meanwhile()
	return b.Reader.Read(p)
}

func TestAnOutageIsNotShownRaw(t *testing.T) {
	server := startAPI(t)
	server.feed.Close()
	if answer := server.expect("GET /v1/policies", "", 503, "send the request again"); strings.Contains(answer, "client closed") {
		t.Errorf("the answer is %s", answer)
	}
}
