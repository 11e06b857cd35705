package identitymatch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/capline/internal/service/identitymatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

func (p *provider) change(c catalog.Change) { p.snapshot.Store(p.Snapshot().Apply(c)) }

func (p *provider) limit(status policy.Status) {
	p.change(catalog.Change{Kind: catalog.PutPolicy, Label: "campaign:1", Policy: policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Days}, Max: 3, Status: status}})
}

func (p *provider) block(text string) {
	p.change(catalog.Change{Kind: catalog.Block, Identities: must.Get(identity.Resolver{}.Lookup("", text))})
}

func TestARequestWithNoUsableIdentityGetsOnlyPackagesWithoutAPolicy(t *testing.T) {
	unusable := request("", "id5:0", "id5:ID5*abc", "rampid:shared", "other:x", worldID)
	for serve, want := range map[bool]string{false: "200 [free]", true: "200 [a b free]"} {
		p := start(t, identitymatch.Config{ServeUnidentified: serve})
		p.change(catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: catalog.Ref{Seller: ads, ID: "free"}, Labels: []policy.Label{"campaign:2"}}})
		p.limit(policy.Active)
		p.block("rampid:shared")
		if got := p.ask(unusable); got.String() != want || len(got.Chunks) > 0 {
			t.Errorf("serving the unidentified is %v, and the answer is %s with %d chunks", serve, got, len(got.Chunks))
		}
		p.limit(policy.Paused)
		if got := p.ask(unusable); got.String() != "200 [a b free]" {
			t.Errorf("under a paused policy: %s", got)
		}
	}
}

func TestABlockedIdentityNeitherCapsNorIsSealed(t *testing.T) {
	p := start(t, identitymatch.Config{})
	p.limit(policy.Active)
	p.cap("rampid:shared", ads, "a")
	p.block("rampid:shared")
	got := p.ask(request("", "rampid:shared", "id5:own"))
	if sealed := got.opened().Identities; got.String() != "200 [a b]" || len(sealed) != 1 || sealed[0].Type != identity.ID5 {
		t.Errorf("got %s, and %d identities", got, len(sealed))
	}
}

func TestTwoPublishersUsersWithOneIDAreTwoPeople(t *testing.T) {
	p := start(t, identitymatch.Config{})
	body := request("", "publisher_first_party:1001")
	here, there := p.ask(body).opened(), p.ask(strings.Replace(body, "Ads.example", "other.example", 1)).opened()
	want := must.Get(identity.PublisherFirstParty.TokenFrom(ads, "1001")).Bytes
	if !slices.Equal(here.Identities[0].Bytes, want) || slices.Equal(there.Identities[0].Bytes, want) {
		t.Errorf("got %x and %x", here.Identities[0].Bytes, there.Identities[0].Bytes)
	}
}

func TestUnusableIdentitiesAreCountedUnderKnownNamesOnly(t *testing.T) {
	p := start(t, identitymatch.Config{Slots: []string{"tmpx"}})
	p.block("rampid:shared")
	p.cap("id5:d", ads, "a")
	if got := p.ask(request("", "id5:0", "id5:ID5*abc", "rampid:shared", "uid2:a", "euid:b", "rampid:c", "id5:d")); got.String() != "200 [b]" {
		t.Errorf("an identity that does not fit is still capped, but the answer is %s", got)
	}
	p.ask(strings.Replace(request("", "made_up:x"), "Ads.example", "unknown.example", 1))
	var got []string
	for _, family := range must.Get(p.metrics.Gather()) {
		for _, m := range family.GetMetric() {
			if labels := m.GetLabel(); family.GetName() == "capline_match_unusable_identities_total" {
				got = append(got, fmt.Sprint(labels[0].GetValue(), " ", labels[1].GetValue(), " ", labels[2].GetValue(), " ", m.GetCounter().GetValue()))
			}
		}
	}
	if want := []string{
		"blocked https://ads.example/ rampid 1", "encrypted https://ads.example/ id5 1", "no_room https://ads.example/ id5 1",
		"placeholder https://ads.example/ id5 1", "unsupported unknown other 1",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
