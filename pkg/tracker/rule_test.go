package tracker_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

// TestMain seeds the property tests. -rapid.seed and -rapid.checks still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	labels   = []policy.Label{"campaign:1", "campaign:2", "advertiser:1"}
	packages = []catalog.Ref{{Seller: "https://a.example/", ID: "p"}, {Seller: "https://b.example/", ID: "p"}, {Seller: "https://a.example/", ID: "q"}}
	users    = []identity.Key{{1}, {2}, {3, 8: 0xff}, {4, 8: 0x80}}
	// Each is just after a change of clocks in some of the zones, or a month's end.
	nows = []time.Time{
		time.Date(2026, 11, 1, 9, 30, 0, 0, time.UTC), time.Date(2027, 3, 15, 0, 0, 0, 0, time.UTC),
		time.Date(2027, 4, 5, 3, 59, 59, 0, time.UTC), time.Date(2028, 3, 1, 0, 20, 0, 0, time.UTC),
	}
	zones = []string{"", "America/New_York", "America/Havana", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"}
)

// before draws a time in Unix milliseconds, often one that was drawn before or that is on a boundary.
func before(t *rapid.T, now time.Time) int64 {
	step := rapid.SampledFrom([]time.Duration{time.Millisecond, 100 * time.Second, 30 * time.Minute, 24 * time.Hour}).Draw(t, "step")
	return now.Add(-step * time.Duration(rapid.IntRange(0, 8).Draw(t, "steps"))).UnixMilli()
}

func anyPolicy(t *rapid.T, now time.Time) policy.Policy {
	p := policy.Policy{
		Window: rapid.SampledFrom([]policy.Window{
			{Interval: 400, Unit: policy.Seconds}, {Interval: 90, Unit: policy.Minutes}, {Interval: 3, Unit: policy.Hours}, {Interval: 1, Unit: policy.Days},
			{Interval: 7, Unit: policy.Days}, {Interval: 2, Unit: policy.Weeks}, {Interval: 1, Unit: policy.Months}, {Interval: 1, Unit: policy.Campaign},
		}).Draw(t, "window"),
		Max:      rapid.IntRange(0, 4).Draw(t, "max"),
		TimeZone: rapid.SampledFrom(zones).Draw(t, "zone"),
		Status:   policy.StatusOf(rapid.IntRange(0, 9).Draw(t, "paused") < 9),
	}
	if p.Max == 0 || rapid.IntRange(0, 3).Draw(t, "cools") == 3 {
		p.Suppress = rapid.SampledFrom([]policy.Window{{Interval: 150, Unit: policy.Seconds}, {Interval: 2, Unit: policy.Hours}, {Interval: 1, Unit: policy.Weeks}}).Draw(t, "cooldown")
	}
	if p.Window.Unit == policy.Campaign {
		p.StartsAt = time.UnixMilli(before(t, now))
		p.EndsAt = p.StartsAt.Add(rapid.SampledFrom([]time.Duration{time.Hour, 240*time.Hour + time.Millisecond}).Draw(t, "length"))
	}
	return p
}

func anyChange(t *rapid.T, now time.Time) catalog.Change {
	c := catalog.Change{
		Kind: rapid.SampledFrom([]catalog.Kind{
			catalog.PutPolicy, catalog.PutPackage, catalog.PutPolicy, catalog.PutPackage, catalog.DeletePolicy, catalog.DeletePackage, catalog.Erase, catalog.Block,
		}).Draw(t, "kind"),
		At: before(t, now),
	}
	switch c.Kind {
	case catalog.PutPolicy, catalog.DeletePolicy:
		c.Label, c.Policy = rapid.SampledFrom(labels).Draw(t, "label"), anyPolicy(t, now)
	case catalog.PutPackage, catalog.DeletePackage:
		c.Package = catalog.Package{
			Ref:        rapid.SampledFrom(packages).Draw(t, "package"),
			Labels:     rapid.SliceOfN(rapid.SampledFrom(labels), 0, 3).Draw(t, "labels"),
			Status:     policy.StatusOf(rapid.IntRange(0, 5).Draw(t, "paused") < 5),
			PlayWindow: anyPlayWindow(t),
		}
	case catalog.Erase, catalog.Block, catalog.Unblock, catalog.Repair:
		c.Identities = []identity.Key{rapid.SampledFrom(users).Draw(t, "erased")}
	}
	return c
}

func anyPlayWindow(t *rapid.T) policy.Window {
	return rapid.SampledFrom([]policy.Window{{}, {}, {Interval: 100, Unit: policy.Seconds}, {Interval: 1, Unit: policy.Hours}, {Interval: 2, Unit: policy.Days}}).Draw(t, "play window")
}

// anyEvents draws impressions, with retries that come later and tokens that are used again.
func anyEvents(t *rapid.T, now time.Time, repeats bool) (events []event.Exposure) {
	for n := range rapid.IntRange(1, 25).Draw(t, "events") {
		e := event.Exposure{
			ID: fmt.Sprint("imp-", n), At: before(t, now), Package: rapid.SampledFrom(packages).Draw(t, "package"),
			Identities: rapid.SliceOfN(rapid.SampledFrom(users), 1, 3).Draw(t, "identities"), Nonce: event.NewNonce([8]byte{byte(n)}),
		}
		if n > 0 && rapid.Bool().Draw(t, "repeats") {
			earlier := events[rapid.IntRange(0, n-1).Draw(t, "earlier")]
			switch kind := rapid.IntRange(0, 6).Draw(t, "kind"); {
			case !repeats || kind == 0:
				e = earlier
			case kind == 1: // The same token.
				e.Identities, e.Nonce = earlier.Identities, earlier.Nonce
			case kind == 2: // The same pixel, at another time.
				earlier.At = e.At
				e = earlier
			case kind == 3: // The same pixel, from a producer that drops the nonce.
				earlier.At, earlier.Nonce = e.At, ""
				e = earlier
			case kind == 4 && earlier.Nonce != "": // The same id and token, perhaps for another package.
				earlier.Package = e.Package
				e = earlier
			default: // The same id, with a fresh token.
				e.ID, e.Package, e.Identities = earlier.ID, earlier.Package, earlier.Identities
			}
		}
		events = append(events, e)
	}
	return events
}

func expectRule(t *rapid.T, tr *tracker.Tracker, world oracle.World, now time.Time) {
	t.Helper()
	caps := tr.Caps
	if caps.Layout() == capstate.Labels {
		var snapshot *catalog.Snapshot
		world, snapshot = world.WithProbes(labels)
		caps = caps.Under(snapshot)
	}
	stored, err := oracle.Stored(t.Context(), caps)
	if err == nil {
		err = world.CapState(now).Compare(stored, now)
	}
	if err != nil {
		t.Fatalf("%v\n%v", err, world)
	}
}

func start(t *rapid.T) (*tracker.Tracker, oracle.World, time.Time) {
	now := rapid.SampledFrom(nows).Draw(t, "now")
	clock := func() time.Time { return now }
	var world oracle.World
	for i, label := range labels {
		world.Changes = append(world.Changes,
			catalog.Change{Kind: catalog.PutPolicy, At: 1, Label: label, Policy: anyPolicy(t, now)},
			catalog.Change{Kind: catalog.PutPackage, At: 1, Package: catalog.Package{Ref: packages[i%2], Labels: []policy.Label{label, labels[2]}, PlayWindow: anyPlayWindow(t)}})
	}
	layout := rapid.SampledFrom([]capstate.Layout{capstate.Packages, capstate.Labels}).Draw(t, "layout")
	tr := tracker.NewIn(store.NewMemory(clock), layout, exposure.Config{Now: clock}, world.Changes...)
	tr.Logs.SealAfter(rapid.IntRange(0, 2).Draw(t, "seal after"))
	return tr, world, now
}

func TestCapStateEqualsTheRuleAfterEveryEventAndChange(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tr, world, now := start(t)
		for events := anyEvents(t, now, false); len(events) > 0; {
			var err error
			if rapid.IntRange(0, 2).Draw(t, "changes") == 2 {
				change := anyChange(t, now)
				world.Changes, err = append(world.Changes, change), tr.Change(t.Context(), change)
			} else {
				n := rapid.IntRange(1, len(events)).Draw(t, "batch")
				_, err = tr.Record(t.Context(), events[:n]...)
				world.Events, events = append(world.Events, events[:n]...), events[n:]
			}
			if err != nil {
				t.Fatal(err)
			}
			expectRule(t, tr, world, now)
		}
	})
}

// An event that is overtaken by an earlier one with its id or nonce may hold a
// cap too long. The logs come out right all the same, which a repair shows.
func TestRetriesAndReusedTokensResolveAlikeInAnyOrder(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tr, world, now := start(t)
		world.Events = anyEvents(t, now, true)
		for batch := range slices.Chunk(world.Events, rapid.IntRange(1, 5).Draw(t, "batch")) {
			if _, err := tr.Record(t.Context(), batch...); err != nil {
				t.Fatal(err)
			}
		}
		// A package that is registered late brings its play window to the impressions before it.
		late := catalog.Change{Kind: catalog.PutPackage, At: 2, Package: catalog.Package{Ref: packages[2], Labels: labels, PlayWindow: anyPlayWindow(t)}}
		world.Changes = append(world.Changes, late)
		if err := tr.Change(t.Context(), late); err != nil {
			t.Fatal(err)
		}
		before, err := oracle.Stored(t.Context(), tr.Caps)
		if err != nil {
			t.Fatal(err)
		}
		for entry, until := range world.CapState(now) {
			if before[entry] < until {
				t.Fatalf("%v lifts at %d, before the rule's %d", entry, before[entry], until)
			}
		}
		if err := tr.Change(t.Context(), catalog.Change{Kind: catalog.Repair}); err != nil {
			t.Fatal(err)
		}
		expectRule(t, tr, world, now)
	})
}

// Impressions that come in order are what lets a summary stand in for a log's sealed part.
func TestLongLogsThatGrowInOrderKeepToTheRule(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tr, world, now := start(t)
		tr.Logs.SealAfter(1)
		nonces := rapid.Bool().Draw(t, "nonces")
		step := rapid.SampledFrom([]time.Duration{4 * time.Minute, time.Hour, 9 * time.Hour}).Draw(t, "step")
		for left := 30; left > 0; left -= rapid.IntRange(0, 2).Draw(t, "steps") {
			n := len(world.Events)
			e := event.Exposure{
				ID: fmt.Sprint(n), At: now.Add(-time.Duration(left) * step).UnixMilli(), Package: rapid.SampledFrom(packages).Draw(t, "package"),
				Identities: rapid.SliceOfN(rapid.SampledFrom(users[:3]), 1, 3).Draw(t, "identities"),
			}
			if nonces {
				e.Nonce = event.NewNonce([8]byte{byte(n), byte(n >> 8)})
			}
			if kind := rapid.IntRange(0, 12).Draw(t, "kind"); n > 0 && kind >= 11 {
				earlier := world.Events[rapid.IntRange(0, n-1).Draw(t, "earlier")]
				if e.Identities, e.Nonce = earlier.Identities, earlier.Nonce; kind == 12 {
					e.ID, e.Package = earlier.ID, earlier.Package
				}
			}
			if _, err := tr.Record(t.Context(), e); err != nil {
				t.Fatal(err)
			}
			if world.Events = append(world.Events, e); n > 60 {
				break
			}
		}
		expectRule(t, tr, world, now)
	})
}
