package identitymatch_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/service/identitymatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

// flakyLogs is a store of logs that counts its reads, and can freeze.
type flakyLogs struct {
	*store.Memory
	frozen, doubted atomic.Bool
	reads           atomic.Int64
}

func (l *flakyLogs) Get(ctx context.Context, names []string) ([][]byte, error) {
	if l.reads.Add(1); l.frozen.Load() {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return l.Memory.Get(ctx, names)
}

func (l *flakyLogs) Logs() *logstore.Logs { return logstore.New(l, logstore.Config{}) }
func (l *flakyLogs) TimedOut()            { l.doubted.Store(true) }

func (l *flakyLogs) Check() error {
	if l.doubted.Load() {
		return errors.New("the logs are in doubt")
	}
	return nil
}

func (s *flakyStore) Update(ctx context.Context, updates []store.Update) ([]bool, error) {
	if s.full.Load() {
		return nil, errors.New("the store is full")
	}
	return s.Memory.Update(ctx, updates)
}

// addCampaign gives the seller ads some packages under a policy of their own.
func (p *provider) addCampaign(label policy.Label, rule policy.Policy, ids ...catalog.PackageID) {
	rule.Window = policy.Window{Interval: 7, Unit: policy.Days}
	changes := []catalog.Change{{Kind: catalog.PutPolicy, At: 1, Label: label, Policy: rule}}
	for _, id := range ids {
		changes = append(changes, catalog.Change{Kind: catalog.PutPackage, At: 1, Package: catalog.Package{Ref: catalog.Ref{Seller: ads, ID: id}, Labels: []policy.Label{label}}})
	}
	p.snapshot.Store(p.Snapshot().Apply(changes...))
}

func (p *provider) expect(body, want string) {
	p.t.Helper()
	r := p.ask(body)
	if slices.Sort(r.Eligible); r.String() != want {
		p.t.Errorf("got %s, want %s", r, want)
	}
}

func TestThePixelOfAnAnswersTokenEndsItsHold(t *testing.T) {
	p := start(t, identitymatch.Config{})
	p.addCampaign("strict:1", policy.Policy{Max: 3, Strict: true}, "s")
	ask := request(`,"package_ids":["s"]`, "rampid:abc")
	token := p.ask(ask).opened()
	must.Get(tracker.New(p.logs.Memory, exposure.Config{}).Record(t.Context(), event.Exposure{
		ID: "1", At: time.Now().UnixMilli(), Package: catalog.Ref{Seller: ads, ID: "s"},
		Identities: identity.NewResolver().Keys(token.Identities...), Nonce: event.NewNonce(token.Nonce),
	}))
	// With another nonce, the impression and its hold would count as two.
	for _, want := range []string{"200 [s]", "200 [s]", "200 []"} {
		p.expect(ask, want)
	}
}

func TestOnlyThePackagesThatNeedLogsOrHoldsAreWithheldWithoutThem(t *testing.T) {
	p := start(t, identitymatch.Config{})
	p.addCampaign("strict:1", policy.Policy{Max: 100, Strict: true}, "s")
	p.addCampaign("person:1", policy.Policy{Max: 100, Per: policy.Individuals}, "i")
	all := request("", "rampid:abc")
	if p.expect(request(`,"package_ids":["a","b"]`, "rampid:abc"), "200 [a b]"); p.logs.reads.Load() != 0 {
		t.Error("the logs were read for packages that do not need them")
	}
	p.expect(all, "200 [a b i s]")

	p.store.full.Store(true)
	p.expect(all, "200 [a b i]")
	p.store.full.Store(false)

	p.logs.frozen.Store(true)
	p.expect(all, "200 [a b]")
	reads := p.logs.reads.Load()
	if p.expect(all, "200 [a b]"); p.logs.reads.Load() != reads {
		t.Error("a second request waited for the frozen store")
	}
	p.logs.frozen.Store(false)
	p.logs.doubted.Store(false)
	p.expect(all, "200 [a b i s]")

	var uncounted float64
	for _, family := range must.Get(p.metrics.Gather()) {
		if family.GetName() == "capline_match_uncounted_answers_total" {
			uncounted = family.GetMetric()[0].GetCounter().GetValue()
		}
	}
	if uncounted != 3 {
		t.Errorf("the metric counts %v answers", uncounted)
	}
}
