package sweep_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

func TestEveryKindOfChangeConvergesUnderTraffic(t *testing.T) {
	t.Parallel()
	stack := testkit.Start(t)
	testkit.Change(t, stack.Backends, testkit.Limit("campaign:1", 3), testkit.Register(0, "campaign:1"), testkit.Register(1, "campaign:1", "advertiser:1"))
	edited := func(c catalog.Change, edit func(*catalog.Change)) catalog.Change {
		edit(&c)
		return c
	}
	changes := []catalog.Change{
		testkit.Limit("campaign:1", 1),
		testkit.Limit("campaign:1", 2),
		edited(testkit.Limit("campaign:1", 2), func(c *catalog.Change) { c.Policy.Window.Interval = 9 }),
		edited(testkit.Limit("campaign:1", 2), func(c *catalog.Change) { c.Policy.Status = policy.Paused }),
		testkit.Limit("campaign:1", 2),
		testkit.Limit("advertiser:1", 2),
		testkit.Register(2, "advertiser:1"), // It has had impressions all along.
		testkit.Register(9, "campaign:1"),
		testkit.Register(0, "advertiser:1"),
		edited(testkit.Register(9, "campaign:1"), func(c *catalog.Change) { c.Package.Status = policy.Paused }),
		{Kind: catalog.DeletePackage, Package: catalog.Package{Ref: testkit.Package(1)}},
		{Kind: catalog.Erase, Identities: []identity.Key{testkit.Key(0, 0), testkit.Key(1, 1)}},
		{Kind: catalog.DeletePolicy, Label: "advertiser:1"},
	}
	events, capped := testkit.Traffic(100*len(changes), 60, 3), 0
	for n, change := range changes {
		testkit.Produce(t, stack.Backends, events[100*n:100*n+50]...)
		testkit.Change(t, stack.Backends, change)
		testkit.Produce(t, stack.Backends, events[100*n+50:100*n+100]...)
		capped += testkit.ExpectRule(t, stack.Backends, events[:100*n+100])
	}
	if capped == 0 {
		t.Error("nobody was ever capped")
	}
}

// rig is a sweeper whose events are counted and not applied, over 300 users with one impression each.
type rig struct {
	*tracker.Tracker
	sweeper  *sweep.Sweeper
	snapshot *catalog.Snapshot
	now      time.Time
	events   map[event.CapType]int
	// budget is how many more batches may be published.
	budget int
}

var errDown = errors.New("down")

func (r *rig) Sync(context.Context) (*catalog.Snapshot, error) { return r.snapshot, nil }

func (r *rig) PublishCaps(_ context.Context, events []event.Cap) error {
	if r.budget--; r.budget < 0 {
		return errDown
	}
	r.now = r.now.Add(time.Second)
	for _, e := range events {
		r.events[e.Type]++
	}
	return nil
}

func newRig(t *testing.T, most int) *rig {
	t.Helper()
	r := &rig{now: time.Now(), events: map[event.CapType]int{}, budget: 1000}
	memory := store.NewMemory(time.Now)
	r.Tracker = tracker.New(memory, logstore.Config{Now: func() time.Time { return r.now }},
		testkit.Limit("campaign:1", most), testkit.Register(0, "campaign:1"), testkit.Register(1, "campaign:2"))
	for user := range 400 {
		e := event.Exposure{ID: "only", At: r.now.UnixMilli(), Package: testkit.Package(user / 300), Identities: []identity.Key{testkit.Key(user, 0)}}
		_, err := r.Record(t.Context(), e)
		testkit.Check(t, err)
	}
	r.snapshot = r.Catalog()
	r.sweeper = sweep.New(sweep.Config{Visitors: 1, BatchSize: 50}, sweep.Dependencies{Catalog: r, Logs: r.Logs, Caps: r.Caps, Publisher: r, Notes: memory}, nil)
	return r
}

func (r *rig) latest(t *testing.T) api.Sweep {
	t.Helper()
	sweeps, err := r.sweeper.Recent(t.Context())
	testkit.Check(t, err)
	return sweeps[0]
}

func TestASweepReadsOnlyTheAffectedAndPublishesOnlyDifferences(t *testing.T) {
	for _, c := range []struct{ from, to, extends, deletes int }{{2, 1, 300, 0}, {1, 2, 0, 300}, {1, 1, 0, 0}, {3, 2, 0, 0}} {
		r := newRig(t, c.from)
		r.snapshot = r.snapshot.Apply(testkit.Limit("campaign:1", c.to))
		_, err := r.sweeper.Sweep(t.Context(), 3, 4)
		testkit.Check(t, err)
		p := r.latest(t)
		if r.events[event.Extend] != c.extends || r.events[event.Delete] != c.deletes || p.Done != 300 || p.Changed() != int64(c.extends+c.deletes) {
			t.Errorf("from %d to %d: published %v, and reports %+v", c.from, c.to, r.events, p)
		}
	}
}

func TestASweepResumesWhereItWasCutOffAndThenTakesNewerChanges(t *testing.T) {
	r := newRig(t, 2)
	r.snapshot, r.budget = r.snapshot.Apply(testkit.Limit("campaign:1", 1)), 4
	if _, err := r.sweeper.Sweep(t.Context(), 3, 4); !errors.Is(err, errDown) {
		t.Fatal(err)
	}
	if p := r.latest(t); p.Done != 200 || p.Users != 300 || p.SecondsLeft != 2 || !p.FinishedAt.IsZero() {
		t.Errorf("while cut off it reports %+v", p)
	}
	r.snapshot, r.budget = r.snapshot.Apply(testkit.Limit("campaign:2", 1)), 1000
	result, err := r.sweeper.Sweep(t.Context(), 3, 5)
	// Nothing applies the events, so the newer change's 100 users may come in both sweeps. The first 200 do not.
	if testkit.Check(t, err); r.events[event.Extend] < 400 || r.events[event.Extend] > 500 || result.Revision != 5 {
		t.Errorf("published %v, up to revision %d", r.events, result.Revision)
	}
}

func TestAnAuditReportsDamageAndARepairMendsIt(t *testing.T) {
	r := newRig(t, 1)
	testkit.Check(t, r.Caps.DeleteCap(t.Context(), testkit.Key(0, 0), []catalog.Ref{testkit.Package(0)}))
	// The catalog never had package 7, so that entry is another writer's.
	testkit.Check(t, r.Caps.RecordCap(t.Context(), testkit.Key(9999, 0), []catalog.Ref{testkit.Package(0), testkit.Package(7)}, r.now.Add(time.Hour)))
	audit := func() api.Sweep {
		p, err := r.sweeper.Audit(t.Context(), func(api.Sweep) {})
		testkit.Check(t, err)
		return p
	}
	if p := audit(); p.Raised != 1 || p.Lowered != 1 || p.Done != 401 || len(r.events) > 0 {
		t.Errorf("it reports %+v, and published %v", p, r.events)
	}
	testkit.Check(t, r.Change(t.Context(), catalog.Change{Kind: catalog.Repair}))
	if p := audit(); p.Changed() != 0 {
		t.Errorf("after the repair it reports %+v", p)
	}
}
