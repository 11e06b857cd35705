package admin_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/seller"
)

func keyFrom(from seller.URL, text string) identity.Key {
	return identity.Resolver{}.Keys(must.Get(identity.ParseTokenFrom(from, text)))[0]
}

// impressionsOf makes impressions of the example's package.
func impressionsOf(n int, at time.Time, keys ...identity.Key) (events []event.Exposure) {
	for i := range n {
		events = append(events, event.Exposure{ID: fmt.Sprint(keys, at.UnixNano(), i), At: at.UnixMilli(), Package: dev.Package42, Identities: keys})
	}
	return events
}

func (p pipeline) cappedIdentities() int {
	testkit.Check(p.t, p.stack.AwaitCaughtUp(p.t.Context()))
	identities := map[identity.Key]bool{}
	for entry := range must.Get(oracle.Stored(p.t.Context(), p.stack.Caps)) {
		identities[entry.Identity] = true
	}
	return len(identities)
}

func TestAnErasureLeavesNothingOfImpressionsThatAreDatedAhead(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	testkit.Produce(t, p.stack.Backends, impressionsOf(5, time.Now().Add(50*time.Second), keyFrom("", "rampid:abc"))...)
	p.expect("POST /v1/erase", `{"identities":["rampid:abc"]}`, 200, `"impressions":5,"swept":true`)
	if capped := p.cappedIdentities(); capped > 0 {
		t.Errorf("%d identities are capped", capped)
	}
	var left []string
	for _, prefix := range []string{"user:", "index:"} {
		testkit.Check(t, p.stack.LogStore.Scan(t.Context(), prefix, func(names []string) { left = append(left, names...) }))
	}
	if len(left) > 0 {
		t.Errorf("the store still has %q", left)
	}
	p.expect("POST /v1/erase", `{"identities":["rampid:abc"]}`, 200, `"impressions":0,"swept":true`)
}

func TestAnAddressAndAPublishersOwnIDAreFoundAsTheyWereSent(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	hashed := keyFrom("", fmt.Sprintf("hashed_email:%x", sha256.Sum256([]byte("o'brien@example.com"))))
	testkit.Produce(t, p.stack.Backends, impressionsOf(2, time.Now(), hashed)...)
	testkit.Produce(t, p.stack.Backends, impressionsOf(3, time.Now(), keyFrom(dev.Package42.Seller, "publisher_first_party:1001"))...)
	p.expect("POST /v1/erase", `{"identities":["hashed_email:O'Brien@Example.com"]}`, 200, `"impressions":2`)

	const own = `{"identities":["publisher_first_party:1001"]`
	for _, route := range []string{"inspect", "erase", "block", "unblock"} {
		p.expect("POST /v1/"+route, own+"}", 400, `"field":"seller_agent_url"`)
	}
	p.expect("POST /v1/erase", own+`,"seller_agent_url":"other.example"}`, 200, `"impressions":0`)
	p.expect("POST /v1/inspect", own+`,"seller_agent_url":"Seller-A.example"}`, 200, `"impressions_total":3`)
	if erased := must.Get(p.ForSeller(dev.Package42.Seller).Erase(t.Context(), "publisher_first_party:1001")); erased.Impressions != 3 {
		t.Errorf("got %+v", erased)
	}
}

func TestAnIdentityThatStrangersShareIsBlockedAndShown(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	shared := keyFrom("", "rampid:shared")
	var events []event.Exposure
	for user := range 1001 {
		events = append(events, impressionsOf(1, time.Now(), shared, testkit.Key(user, 0))...)
	}
	testkit.Produce(t, p.stack.Backends, events...)
	must.Get(p.stack.Catalog.Await(t.Context(), 6))
	if capped := p.cappedIdentities(); capped > 0 {
		t.Errorf("%d identities are capped", capped)
	}
	p.expect("GET /v1/history?limit=1", "", 200, `"kind":"block","identities":1,"cause":"shared"}`)
	p.expect("GET /v1/blocks", "", 200, shared.String())
	p.expect("POST /v1/inspect", `{"identities":["rampid:shared"]}`, 200, "counts as never sent. The cause: shared by strangers.")
	p.expectEligible("shared", false)
	response, err := http.Get(p.stack.OpsURL + "/metrics")
	testkit.Check(t, err)
	defer response.Body.Close()
	if !strings.Contains(string(must.Get(io.ReadAll(response.Body))), `capline_blocked_identities{cause="shared"} 1`) {
		t.Error("no metric counts the block")
	}
}

func TestAnOperatorBlocksAndUnblocks(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	p.capUsers("abc")
	const abc = `{"identities":["rampid:abc"]}`
	p.expect("POST /v1/unblock", abc, 200, `"changed":false,"identities":0`)
	p.expect("POST /v1/block", `{"identities":["rampid:abc","id5:def"]}`, 200, `"changed":true,"identities":2,"impressions":5`)
	p.expect("POST /v1/block", abc, 200, `"changed":false`)
	blocks := must.Get(p.Blocks(t.Context()))
	if len(blocks) != 2 || blocks[0].Cause != "" || p.cappedIdentities() > 0 {
		t.Fatalf("the blocks are %+v, and %d identities are capped", blocks, p.cappedIdentities())
	}
	p.expect("GET /v1/blocks?limit=1", "", 200, fmt.Sprintf(`"next":"%s"`, blocks[0].Key))
	p.expect("GET /v1/blocks?after="+blocks[0].Key.String(), "", 200, fmt.Sprintf(`"blocks":[{"key":"%s"`, blocks[1].Key))
	p.expect("POST /v1/unblock", fmt.Sprintf(`{"identities":["%s"]}`, identity.PlaceholderKeys()[1]), 400, "placeholder")

	p.expect("POST /v1/unblock", abc, 200, `"changed":true,"identities":1`)
	p.expect("GET /v1/history?limit=1", "", 200, `"kind":"`+string(catalog.Unblock))
	testkit.Produce(t, p.stack.Backends, impressionsOf(5, time.Now().Add(time.Second), keyFrom("", "rampid:abc"))...)
	if capped := p.cappedIdentities(); capped != 1 {
		t.Errorf("after five new impressions, %d identities are capped", capped)
	}
}
