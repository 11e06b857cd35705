package insight_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

const (
	campaign   policy.Label = "campaign:42"
	advertiser policy.Label = "advertiser:13"
	day                     = 24 * time.Hour
)

var (
	// noon is two days after the clocks went back in New York.
	noon = time.Date(2026, time.November, 3, 12, 0, 0, 0, time.UTC)

	display = catalog.Ref{Seller: "https://a.example/", ID: "display"}
	video   = catalog.Ref{Seller: "https://a.example/", ID: "video"}
	audio   = catalog.Ref{Seller: "https://b.example/", ID: "audio"}
	stray   = catalog.Ref{Seller: "https://c.example/", ID: "unregistered"}
)

func quietly(_, _ int64) {}

func keyOf(name string) identity.Key {
	return identity.Resolver{}.Keys(must.Get(identity.RampID.Token("user-" + name)))[0]
}

func limit(most int, window string) policy.Policy {
	return policy.Policy{Max: most, Window: must.Get(policy.ParseWindow(window))}
}

func putPolicy(label policy.Label, p policy.Policy) catalog.Change {
	return catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: p}
}

func putPackage(ref catalog.Ref, labels ...policy.Label) catalog.Change {
	return catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref, Labels: labels}}
}

// world is logs and cap state in memory at noon, and all that went into them.
type world struct {
	oracle.World
	t        testing.TB
	store    *store.Memory
	logs     *logstore.Logs
	caps     *capstate.State
	snapshot *catalog.Snapshot
}

func newWorld(t testing.TB, changes ...catalog.Change) *world {
	now := func() time.Time { return noon }
	memory := store.NewMemory(now)
	w := &world{t: t, store: memory, logs: logstore.New(memory, logstore.Config{Now: now}), caps: capstate.New(memory), snapshot: &catalog.Snapshot{}}
	w.change(30*day, changes...)
	return w
}

func (w *world) change(ago time.Duration, changes ...catalog.Change) {
	for _, c := range changes {
		c.At = noon.Add(-ago).UnixMilli()
		w.Changes, w.snapshot = append(w.Changes, c), w.snapshot.Apply(c)
	}
}

func (w *world) add(events ...event.Exposure) {
	w.Events = append(w.Events, events...)
	appendAll(w.t, w.logs, w.snapshot, events)
}

func appendAll(t testing.TB, logs *logstore.Logs, snapshot *catalog.Snapshot, events []event.Exposure) {
	for some := range slices.Chunk(events, 5000) {
		impressions := make([]logformat.Impression, len(some))
		for i := range some {
			impressions[i] = logformat.ImpressionOf(&some[i])
		}
		must.Get(logs.Append(t.Context(), snapshot, impressions))
	}
}

// show adds one impression with the named identities.
func (w *world) show(ago time.Duration, ref catalog.Ref, names ...string) {
	e := event.Exposure{ID: fmt.Sprint("shown-", len(w.Events)), At: noon.Add(-ago).UnixMilli(), Package: ref}
	for _, name := range names {
		e.Identities = append(e.Identities, keyOf(name))
	}
	w.add(e)
}

// writeCaps writes the cap state that the oracle calls for.
func (w *world) writeCaps() {
	var records []capstate.Record
	for entry, until := range w.CapState(noon) {
		for p := range w.snapshot.Packages(catalog.Ref{}) {
			if p.Field() == entry.Field {
				records = append(records, capstate.Record{Identity: entry.Identity, Packages: []catalog.Ref{p.Ref}, ExpireAt: time.Unix(until, 0)})
			}
		}
	}
	if err := w.caps.RecordCapBatch(w.t.Context(), records); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) reader(config insight.Config) *insight.Reader {
	return insight.NewReader(config, w.logs, w.caps)
}

// traffic invents up to most impressions for each user, in a span that ends at
// now. A user has up to three identities, which come and go.
func traffic(seed uint64, now time.Time, span time.Duration, users, most int, refs ...catalog.Ref) (events []event.Exposure) {
	random := rand.New(rand.NewPCG(seed, 1))
	for user := range users {
		var keys []identity.Key
		for i := range 1 + random.IntN(3) {
			keys = append(keys, keyOf(fmt.Sprint(seed, "-", user, "-", i)))
		}
		for range 1 + random.IntN(most) {
			e := event.Exposure{ID: fmt.Sprint(seed, "-", len(events)), At: now.UnixMilli() - 1 - random.Int64N(span.Milliseconds()), Package: refs[random.IntN(len(refs))]}
			for len(e.Identities) == 0 {
				e.Identities = slices.DeleteFunc(slices.Clone(keys), func(identity.Key) bool { return random.IntN(4) == 0 })
			}
			events = append(events, e)
		}
	}
	return events
}
