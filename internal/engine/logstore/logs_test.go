package logstore_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

var (
	start      = time.Date(2027, 1, 20, 12, 0, 0, 0, time.UTC)
	ad         = catalog.Ref{Seller: "https://a.example/", ID: "pkg-1"}
	ann, bo    = identity.Key{1, 1, 1, 1, 1}, identity.Key{2, 2, 2, 2, 2, 8: 0xff}
	cy         = identity.Key{3, 3, 3, 3, 3}
	noCatalog  = new(catalog.Snapshot)
	annLogName = "user:exposures:" + ann.String()
)

type fixture struct {
	testing.TB
	now      time.Time
	store    *store.Memory
	logs     *logstore.Logs
	snapshot *catalog.Snapshot
}

func newFixture(tb testing.TB) *fixture {
	tb.Helper()
	f := &fixture{TB: tb, now: start, snapshot: noCatalog}
	clock := func() time.Time { return f.now }
	f.store = store.NewMemory(clock)
	f.logs = logstore.New(f.store, logstore.Config{Now: clock})
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func impression(id string, age time.Duration, nonce event.Nonce, keys ...identity.Key) logformat.Impression {
	return logformat.ImpressionOf(&event.Exposure{ID: id, At: start.Add(-age).UnixMilli(), Package: ad, Identities: keys, Nonce: nonce})
}

func (f *fixture) append(impressions ...logformat.Impression) []logformat.Outcome {
	f.Helper()
	appended, err := f.logs.Append(f.Context(), f.snapshot, impressions)
	f.check(err)
	return appended.Outcomes
}

func (f *fixture) read(keys ...identity.Key) []logformat.Impression {
	f.Helper()
	history, err := f.logs.Read(f.Context(), f.snapshot, keys)
	f.check(err)
	return slices.Collect(history.Impressions(keys...))
}

func (f *fixture) stored(name string) []byte {
	f.Helper()
	values, err := f.store.Get(f.Context(), []string{name})
	f.check(err)
	return values[0]
}

func (f *fixture) anchors() (keys []identity.Key) {
	f.Helper()
	listing, err := f.logs.Anchors(f.Context(), []catalog.Fingerprint{ad.Fingerprint()}, false)
	f.check(err)
	f.check(listing.Keys(f.Context(), func(found []identity.Key) { keys = append(keys, found...) }))
	return keys
}

func TestEachImpressionHasOneOutcome(t *testing.T) {
	const token = "0102030405060708"
	f := newFixture(t)
	got := f.append(impression("first", time.Hour, token, ann, bo), impression("first", time.Hour, token, ann, bo))
	got = append(got, f.append(
		impression("last in its window", 55*time.Minute, token, ann, bo),
		impression("just after it", 55*time.Minute-time.Millisecond, token, ann, bo),
		impression("first", 2*time.Hour, "", ann, bo),
		impression("first", time.Minute, "1112131415161718", ann, bo),
		impression("nobody's", 0, ""))...)
	want := []logformat.Outcome{logformat.Counted, logformat.Duplicate, logformat.Counted, logformat.ReusedToken, logformat.Duplicate, logformat.Counted, logformat.ContextOnly}
	if !slices.Equal(got, want) {
		t.Errorf("outcomes %v, want %v", got, want)
	}
	if all := f.read(ann, bo); len(all) != 3 || all[2].At != start.Add(-time.Hour).UnixMilli() {
		t.Errorf("the logs hold %+v", all)
	}
	var delivered []logformat.Impression
	f.check(f.logs.ContextOnly(t.Context(), []catalog.Fingerprint{ad.Fingerprint()}, func(i logformat.Impression) { delivered = append(delivered, i) }))
	if !slices.Equal(delivered, []logformat.Impression{impression("nobody's", 0, "")}) {
		t.Errorf("context-only: %+v", delivered)
	}
}

func TestRepeatsLeaveALogAsItWas(t *testing.T) {
	f := newFixture(t)
	batch := []logformat.Impression{impression("a", time.Hour, "0102030405060708", ann, bo), impression("b", 0, "", ann)}
	f.append(batch...)
	before := f.stored(annLogName)
	for range 10 {
		f.append(batch...)
	}
	if after := f.stored(annLogName); !bytes.Equal(before, after) {
		t.Errorf("it has grown from %d to %d bytes", len(before), len(after))
	}
}

func TestWhatIsPastTheRetentionIsForgotten(t *testing.T) {
	const day = 24 * time.Hour
	f := newFixture(t)
	f.append(impression("old", 30*day, "", ann), impression("recent", 0, "", ann))
	size := len(f.stored(annLogName))
	if f.now = start.Add(6 * day); len(f.read(ann)) != 1 {
		t.Errorf("the log shows %d impressions", len(f.read(ann)))
	}
	if f.append(impression("new", -day, "", ann)); len(f.stored(annLogName)) != size {
		t.Error("writing the log has not dropped the old impression")
	}
	f.now = start.Add(44 * day)
	f.check(f.store.Scan(t.Context(), "", func(names []string) {
		if len(names) > 0 {
			t.Errorf("the store still has %v", names)
		}
	}))
}

func TestAFloodedLogKeepsItsNewestAndItsOtherIdentitiesStayIndexed(t *testing.T) {
	f := newFixture(t)
	f.append(impression("with bo", 2*time.Hour, "", ann, bo))
	const flood = 3 * logformat.MaxImpressions
	for first := 0; first < flood; first += 1000 {
		var batch []logformat.Impression
		for n := first; n < first+1000; n++ {
			batch = append(batch, impression(fmt.Sprint(n), time.Duration(flood-n)*time.Millisecond, "", ann, cy))
		}
		f.append(batch...)
		if size := len(f.stored(annLogName)); size > 32*logformat.MaxImpressions {
			t.Fatalf("the log has %d bytes", size)
		}
	}
	all := f.read(ann)
	if len(all) != logformat.MaxImpressions || all[0].At != start.UnixMilli()-1 || all[len(all)-1].At != start.UnixMilli()-logformat.MaxImpressions {
		t.Errorf("it shows %d impressions, from %d to %d", len(all), all[len(all)-1].At, all[0].At)
	}
	if anchors := f.anchors(); !slices.Contains(anchors, bo) || len(anchors) > 10 {
		t.Errorf("the index lists %v", anchors)
	}
}

func TestAnUnreadableLogIsLeftAloneAndHoldsUpNobodyElse(t *testing.T) {
	f := newFixture(t)
	f.check(f.store.Put(t.Context(), annLogName, []byte("\x02 from a later release"), start.Unix()+60))
	got := f.append(impression("a", 0, "", ann, bo), impression("b", 0, "", bo))
	if !slices.Equal(got, []logformat.Outcome{logformat.Unreadable, logformat.Counted}) || len(f.read(bo)) != 2 || !slices.Contains(f.anchors(), bo) {
		t.Errorf("outcomes %v, and the other log has %d impressions", got, len(f.read(bo)))
	}
	if string(f.stored(annLogName)) != "\x02 from a later release" {
		t.Error("the log was changed")
	}
}

func TestErasureLeavesNoTraceAndNoReplayBringsItBack(t *testing.T) {
	f := newFixture(t)
	batch := []logformat.Impression{impression("a", time.Hour, "", ann, bo), impression("b", 240*time.Hour, "", ann), impression("c", 0, "", cy)}
	f.append(batch...)
	f.snapshot = f.snapshot.Apply(catalog.Change{Kind: catalog.Erase, At: start.UnixMilli(), Identities: []identity.Key{ann}})
	var recomputed []identity.Key
	f.check(f.logs.Erase(t.Context(), f.snapshot, []identity.Key{ann}, func(_ context.Context, keys []identity.Key) error {
		recomputed = append(recomputed, keys...)
		return nil
	}))
	f.append(batch...)

	if f.stored(annLogName) != nil || bytes.Contains(f.stored("user:exposures:"+bo.String()), ann[:]) {
		t.Error("a log still names the identity")
	}
	if anchors := f.anchors(); slices.Contains(anchors, ann) || !slices.Contains(anchors, bo) {
		t.Errorf("the index lists %v", anchors)
	}
	if !slices.Equal(recomputed, []identity.Key{ann, bo}) || len(f.read(bo)) != 1 {
		t.Errorf("recomputed %v; the other identity keeps %d impressions", recomputed, len(f.read(bo)))
	}
	if f.append(impression("afterwards", -time.Second, "", ann)); len(f.read(ann)) != 1 {
		t.Error("a later impression does not count")
	}
}

// traces returns the names of the logs and lists that hold a key.
func (f *fixture) traces(key identity.Key) (found []string) {
	f.check(f.store.Scan(f.Context(), "", func(names []string) {
		for _, name := range names {
			items, err := f.store.Items(f.Context(), []store.Span{{Name: name, End: 1000}})
			f.check(err)
			if strings.Contains(name, key.String()) || bytes.Contains(f.stored(name), key[:]) || slices.Contains(items[0], string(key[:])) {
				found = append(found, name)
			}
		}
	}))
	return found
}

func TestErasureLeavesNoTraceOfEventsThatWereOvertakenOrDatedAhead(t *testing.T) {
	const token, week = "0102030405060708", 7 * 24 * time.Hour
	other := impression("reused", 0, token, ann)
	other.Package++
	for name, batches := range map[string][]logformat.Impression{
		"by a report in an earlier week":    {impression("a", 0, "", ann), impression("a", 2*week, "", ann)},
		"by a report with fewer identities": {impression("a", 0, "", ann, bo), impression("a", time.Hour, "", ann)},
		"by a report with a nonce":          {impression("a", 2*week, "", ann, bo), impression("a", 0, token, ann)},
		"by its token's first impression":   {other, impression("first", week, token, ann)},
		"ahead":                             {impression("a", -5*time.Minute, "", ann, bo)},
	} {
		f := newFixture(t)
		for _, i := range batches {
			f.append(i)
		}
		removal, err := f.logs.PlanRemoval(t.Context(), f.snapshot, catalog.Change{Kind: catalog.Erase, At: start.UnixMilli(), Identities: []identity.Key{ann}})
		f.check(err)
		f.snapshot = f.snapshot.Apply(removal.Changes...)
		f.check(f.logs.Erase(t.Context(), f.snapshot, []identity.Key{ann}, func(context.Context, []identity.Key) error { return nil }))
		if left := f.traces(ann); len(left) > 0 || removal.Impressions != 1 {
			t.Errorf("%s: %d impressions were to be removed, and %v still hold the identity", name, removal.Impressions, left)
		}
	}
}

func TestAReusedTokenIsKeptWithinBoundsAndLeavesWithItsFirstImpression(t *testing.T) {
	const token, day = "0102030405060708", 24 * time.Hour
	f := newFixture(t)
	batch := []logformat.Impression{impression("first", 30*day, token, ann)}
	for n := range 5000 {
		batch = append(batch, impression(fmt.Sprint(n), time.Duration(n)*time.Second, token, ann))
	}
	f.append(batch...)
	history, err := f.logs.Read(t.Context(), f.snapshot, []identity.Key{ann})
	f.check(err)
	if counted, reused := len(f.read(ann)), len(history.Logs[ann].Reused); counted != 1 || reused != 1000 {
		t.Errorf("%d count, and %d are reused", counted, reused)
	}
	f.now = start.Add(6 * day)
	if f.append(impression("new", -day, "", ann)); len(f.read(ann)) != 1 {
		t.Errorf("%d count once the first is past the retention", len(f.read(ann)))
	}
}

// What version 1 wrote must be read by every later release.
func TestVersionOneIsAStoredFormat(t *testing.T) {
	const golden = "01010202" + "0202020202000000ff00000000000000" + "020001" + "0100" +
		"000080e7c032a3011f4e961eb632c6e6bb0dcb0abb153d2fa79ec3ad" + "010000d6f732a3013f84d8441c0b5a57bb0dcb0abb15000000000000"
	f := newFixture(t)
	want := []logformat.Impression{impression("b", 0, "", ann), impression("a", time.Hour, "0102030405060708", ann, bo)}
	f.append(want...)
	if got := hex.EncodeToString(f.stored(annLogName)); got != golden {
		t.Errorf("it writes %s", got)
	}
	var names []string
	f.check(f.store.Scan(t.Context(), "index:", func(found []string) { names = append(names, found...) }))
	if got := strings.Join(names, " "); got != "index:v1:15bb0acb0dbb:2976:s" {
		t.Errorf("the index is %s", got)
	}

	f = newFixture(t)
	data, err := hex.DecodeString(golden)
	f.check(err)
	f.check(f.store.Put(t.Context(), annLogName, data, start.Unix()+60))
	if got := f.read(ann); !slices.Equal(got, want) {
		t.Errorf("it reads %+v", got)
	}
}

// Whatever a log holds, an impression is either refused or can be read back.
func FuzzLog(f *testing.F) {
	seed := newFixture(f)
	seed.append(impression("a", time.Hour, "0102030405060708", ann, bo), impression("a", 0, "1102030405060708", ann), impression("b", 0, "", ann, bo, cy))
	log := seed.stored(annLogName)
	f.Add(log)
	f.Add(slices.Concat(log, log))
	f.Add([]byte{1, 0xff, 0xff, 0xff, 0xff, 0x0f, 0, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		f := newFixture(t)
		f.snapshot = noCatalog.Apply(
			catalog.Change{Kind: catalog.PutPolicy, Label: "c:1", Policy: policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Days}, Max: 1}},
			catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ad, Labels: []policy.Label{"c:1"}}},
			catalog.Change{Kind: catalog.Erase, At: start.UnixMilli(), Identities: []identity.Key{cy}})
		f.check(f.store.Put(t.Context(), annLogName, data, start.Unix()+60))
		f.read(ann)
		fresh := impression("only here", 0, "", ann)
		if f.append(fresh)[0] == logformat.Unreadable {
			return
		}
		history, err := f.logs.Read(t.Context(), f.snapshot, []identity.Key{ann})
		f.check(err)
		var evaluator evaluate.Evaluator
		evaluator.Use(f.snapshot)
		caps := evaluator.Evaluate(history, start)
		if !slices.Contains(slices.Collect(history.Impressions(ann)), fresh) || len(caps.Of(ann)) != 1 {
			t.Errorf("the new impression is lost, or caps are %v", caps.Of(ann))
		}
	})
}

func TestACapThatOnlyRepeatsTheOneJustBeforeIsNotFiredAgain(t *testing.T) {
	f := newFixture(t)
	limit := func(most int, age time.Duration) catalog.Change {
		p := policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Days}, Max: most}
		return catalog.Change{Kind: catalog.PutPolicy, At: start.Add(-age).UnixMilli(), Label: "c:1", Policy: p}
	}
	f.snapshot = noCatalog.Apply(catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ad, Labels: []policy.Label{"c:1"}}}, limit(1, 2*time.Hour))
	var evaluator evaluate.Evaluator
	expect := func(why string, fires bool, i logformat.Impression) {
		t.Helper()
		appended, err := f.logs.Append(t.Context(), f.snapshot, []logformat.Impression{i})
		f.check(err)
		history, err := f.logs.ReadAfter(t.Context(), f.snapshot, appended)
		f.check(err)
		evaluator.Use(f.snapshot)
		if caps := evaluator.Fires(history, appended.Additions, start); (len(caps.Of(ann)) > 0) != fires {
			t.Errorf("%s: found %v", why, caps.Of(ann))
		}
	}
	expect("the first", true, impression("a", 60*time.Minute, "", ann))
	expect("a minute later", false, impression("b", 59*time.Minute, "", ann))
	expect("its retry", true, impression("b", 59*time.Minute, "", ann))
	expect("with another identity", true, impression("c", 58*time.Minute, "", ann, bo))
	expect("without it again", false, impression("c2", 54*time.Minute, "", ann))
	expect("much later", true, impression("d", 30*time.Minute, "", ann))
	f.snapshot = f.snapshot.Apply(limit(2, 29*time.Minute))
	expect("after a change", true, impression("e", 28*time.Minute, "", ann))
}
