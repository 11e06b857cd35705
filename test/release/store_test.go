package release

import (
	"fmt"
	"slices"
	"testing"

	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/tracker"
)

func releasedTracker(t *testing.T) *tracker.Tracker {
	t.Helper()
	return tracker.New(releasedStore(t), logsConfig, releasedBroker(t).changes()...)
}

func impression(id string, seconds int, p catalog.Ref, keys ...identity.Key) event.Exposure {
	return event.Exposure{ID: id, At: afterTen(seconds), Package: p, Identities: keys}
}

// expectImpressions compares all that callers can see of impressions, oldest first.
func expectImpressions(t *testing.T, what string, got []exposure.Impression, want ...event.Exposure) {
	t.Helper()
	describe := func(i exposure.Impression) string {
		return fmt.Sprintf("%d id %x package %x identities %x", i.At, i.ID, i.Package, string(i.Identities))
	}
	var gotLines, wantLines []string
	for _, i := range got {
		gotLines = append(gotLines, describe(i))
	}
	for _, e := range want {
		wantLines = append(wantLines, describe(exposure.ImpressionOf(&e)))
	}
	slices.Sort(gotLines)
	expect(t, what, gotLines, wantLines)
}

func expectLog(t *testing.T, counter *tracker.Tracker, key identity.Key, want ...event.Exposure) {
	t.Helper()
	got, err := counter.Impressions(t.Context(), key)
	testkit.Check(t, err)
	expectImpressions(t, "the log of "+key.String(), got, want...)
}

// heavyLog is the heavy user's impressions. The id d-200 came twice, under two nonces.
func heavyLog() (all []event.Exposure) {
	for n := 1; n <= 201; n++ {
		all = append(all, impression(fmt.Sprint("d-", n), n, pkg3, heavy))
	}
	return append(all, impression("d-200", 202, pkg3, heavy))
}

func TestTheLogsHoldTheirImpressions(t *testing.T) {
	counter := releasedTracker(t)
	first, third := impression("a-1", 0, pkg1, a1, a2), impression("a-3", 120, pkg1, a1, a2)
	expectLog(t, counter, a1, first, impression("a-2", 60, pkg1, a1), third)
	expectLog(t, counter, a2, first, third)
	expectLog(t, counter, daily, impression("b-1", 0, pkg2, daily), impression("b-2", 3600, pkg2, daily))
	expectLog(t, counter, erased)
	expectLog(t, counter, heavy, heavyLog()...)
}

func TestALogStillKnowsItsIDsAndNoncesAndTakesNewImpressions(t *testing.T) {
	counter := releasedTracker(t)
	withNonce := func(id string, seconds, nonce int) event.Exposure {
		e := impression(id, seconds, pkg3, heavy)
		e.Nonce = event.Nonce(fmt.Sprintf("%016x", nonce))
		return e
	}
	inTime := withNonce("within its token's window", 501, 1201)
	_, err := counter.Record(t.Context(), inTime,
		withNonce("d-7", 7, 1007),
		withNonce("reuses a token of the first segment", 302, 1001),
		withNonce("reuses a token of a later segment", 502, 1201),
		withNonce("reuses the token of the repeated id", 503, 1202))
	testkit.Check(t, err)
	expectLog(t, counter, heavy, append(heavyLog(), inTime)...)
}

func TestTheIndexHoldsTheContextOnlyImpressions(t *testing.T) {
	var got []exposure.Impression
	testkit.Check(t, releasedTracker(t).Logs.ContextOnly(t.Context(), []catalog.Fingerprint{pkg1.Fingerprint(), pkg2.Fingerprint()},
		func(i exposure.Impression) { got = append(got, i) }))
	expectImpressions(t, "context-only impressions", got, impression("context-1", 10, pkg1), impression("context-2", 20, pkg1))
}

func TestCapStateHoldsItsEntriesAndARepairAgrees(t *testing.T) {
	counter := releasedTracker(t)
	expectCaps(t, counter.Caps, releasedCaps())
	testkit.Check(t, counter.Change(t.Context(), catalog.Change{Kind: catalog.Repair}))
	expectCaps(t, counter.Caps, releasedCaps())
}

func TestASweepFindsTheUsersThroughTheIndex(t *testing.T) {
	counter, want := releasedTracker(t), releasedCaps()
	limit := func(label policy.Label, most int) {
		t.Helper()
		testkit.Check(t, counter.PutPolicy(t.Context(), label, policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Days}, Max: most}))
		expectCaps(t, counter.Caps, want)
	}
	midnight := berlinMidnight.Unix() + 3600

	want[entry(a1, pkg1)], want[entry(a2, pkg1)], want[entry(visitor, pkg1)] = midnight, midnight, midnight
	limit("campaign:1", 2)
	delete(want, entry(daily, pkg2))
	limit("advertiser:1", 3)
	limit("campaign:3", 203)
	want[entry(heavy, pkg3)] = midnight
	limit("campaign:3", 202)
}

func TestASweepThatWasCutOffGoesOnFromItsJournal(t *testing.T) {
	memory, changes := releasedStore(t), releasedBroker(t).changes()
	last := len(changes) - 1
	counter := tracker.New(memory, logsConfig, changes[:last]...)
	recent := func() []api.Sweep {
		sweeps, err := sweep.New(sweep.Config{}, sweep.Dependencies{Logs: counter.Logs, Notes: memory}, nil).Recent(t.Context())
		if err != nil || len(sweeps) < 3 {
			t.Fatalf("the journal has the sweeps %+v: %v", sweeps, err)
		}
		return sweeps
	}
	before := recent()
	repair, erasure, lowering := before[0], before[1], before[2]
	if repair.From != 15 || repair.To != 16 || !repair.Full || repair.Done != 4 || repair.Users != 5 || !repair.FinishedAt.IsZero() ||
		erasure.To != 15 || erasure.Erased != 1 || lowering.To != 14 || lowering.Labels != 1 || lowering.Raised != 1 {
		t.Errorf("the journal has the sweeps %+v", before)
	}

	testkit.Check(t, counter.Change(t.Context(), changes[last]))
	after := recent()
	if resumed := after[0]; !resumed.StartedAt.Equal(repair.StartedAt) || resumed.Done != 5 || resumed.FinishedAt.IsZero() {
		t.Errorf("the sweep %+v ended as %+v", repair, resumed)
	}
	expect(t, "the earlier sweeps", after[1:], before[1:])
}
