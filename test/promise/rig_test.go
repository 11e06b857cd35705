//go:build integration

package promise

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/ops/visitor"
	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// rig is a pipeline, with the instances of identity-match that take turns to answer.
type rig struct {
	*servers.Pipeline
	backends *backends.Backends
	matchers []*visitor.Client
	turn     atomic.Int64
}

func start(tb testing.TB, stores ...servers.Settings) *rig {
	r := &rig{Pipeline: servers.StartPipeline(tb, servers.PlainKafka(tb), servers.Settings{"CAPLINE_PARTITIONS": "4"}, servers.Merge(stores...))}
	r.backends = must.Get(servers.Parse[backends.Pipeline](tb, r.Settings).Open(tb.Context(), zap.NewNop(), nil))
	tb.Cleanup(r.backends.Close)
	r.matchers = []*visitor.Client{r.visitor(r.IdentityMatch)}
	return r
}

func (r *rig) visitor(match *servers.Program) *visitor.Client {
	return &visitor.Client{
		HTTP: &http.Client{Timeout: 30 * time.Second}, MatchURL: match.URL, MatchToken: r.Settings["CAPLINE_MATCH_TOKEN"],
		PixelURL: r.Ingest.URL, Signatures: pixel.Signatures{Secret: r.Settings["CAPLINE_PIXEL_SECRET"]},
	}
}

type person []trustedmatch.Identity

func newPerson() person {
	return person{{Type: "rampid", Token: rand.Text()}, {Type: "id5", Token: rand.Text()}}
}

// campaign is one label, with sellers of its own.
type campaign struct {
	*rig
	tb      testing.TB
	sellers []seller.URL
	served  atomic.Int64
}

// A window of two days has the same count on both sides of midnight.
var fiveAtMost = policy.Policy{Max: 5, Window: policy.Window{Interval: 2, Unit: policy.Days}}

func withBoth(p policy.Policy) policy.Policy {
	p.Per, p.Strict = policy.Individuals, true
	return p
}

// campaign returns once every instance offers the new packages.
func (r *rig) campaign(tb testing.TB, p policy.Policy, sellers, packagesEach int) *campaign {
	c, id := &campaign{rig: r, tb: tb}, rand.Text()
	label := policy.Label("campaign:" + id)
	changes := []catalog.Change{{Kind: catalog.PutPolicy, Label: label, Policy: p}}
	var last catalog.Ref
	for s := range sellers {
		c.sellers = append(c.sellers, must.Get(seller.Parse(fmt.Sprintf("%s-%d.example", id, s))))
		for n := range packagesEach {
			last = catalog.Ref{Seller: c.sellers[s], ID: catalog.PackageID(fmt.Sprint("pkg-", n))}
			changes = append(changes, catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: last, Labels: []policy.Label{label}}})
		}
	}
	must.Get(r.backends.Catalog.Append(tb.Context(), changes...))
	for _, matcher := range r.matchers {
		awaitOffered(tb, matcher, last, true)
	}
	return c
}

// awaitOffered returns once a new person is offered a package, or is answered without it.
func awaitOffered(tb testing.TB, matcher *visitor.Client, p catalog.Ref, want bool) {
	tb.Helper()
	servers.Await(tb, fmt.Sprintf("%s to be offered: %t", p.ID, want), func() error {
		answer, err := matcher.Match(tb.Context(), p.Seller, newPerson(), p.ID)
		if err == nil && len(answer.Eligible) > 0 != want {
			err = fmt.Errorf("the answer has %v", answer.Eligible)
		}
		return err
	})
}

// ask returns a function that serves up to so many of the answer's packages, once each.
func (c *campaign) ask(at seller.URL, who person) (serve func(slots int)) {
	matcher := c.matchers[int(c.turn.Add(1))%len(c.matchers)]
	answer, err := matcher.Match(c.tb.Context(), at, who)
	if err != nil {
		c.tb.Error(err)
	}
	return func(slots int) {
		for _, id := range answer.Eligible[:min(slots, len(answer.Eligible))] {
			check(c.tb, matcher.Fire(c.tb.Context(), catalog.Ref{Seller: at, ID: id}, rand.Text(), answer.Chunks))
			c.served.Add(1)
		}
	}
}

// visit serves from one answer of the first seller, and waits until that is counted.
func (c *campaign) visit(who person, slots int) {
	c.ask(c.sellers[0], who)(slots)
	c.awaitCounted()
}

func (c *campaign) awaitCounted() {
	ctx, cancel := context.WithTimeout(c.tb.Context(), time.Minute)
	defer cancel()
	check(c.tb, c.backends.AwaitCaughtUp(ctx))
}
