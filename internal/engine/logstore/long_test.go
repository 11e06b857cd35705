package logstore_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// meter counts the bytes of strings that are read and written.
type meter struct {
	*store.Memory
	bytes int
}

func (m *meter) Get(ctx context.Context, names []string) ([][]byte, error) {
	values, err := m.Memory.Get(ctx, names)
	m.bytes += len(slices.Concat(values...))
	return values, err
}

func (m *meter) Update(ctx context.Context, updates []store.Update) ([]bool, error) {
	for _, u := range updates {
		m.bytes += len(u.Old) + max(len(u.New), len(u.Added))
	}
	return m.Memory.Update(ctx, updates)
}

// regular is the n-th impression of someone who has one every ten minutes, and will have had 2,000 at the start.
func regular(n int) logformat.Impression {
	return impression(fmt.Sprint(n), time.Duration(2000-n)*10*time.Minute, event.Nonce(fmt.Sprintf("%016x", n)), ann, bo)
}

// newRegular has the first impressions of regular, under a maximum that covers them all.
func newRegular(tb testing.TB, impressions, most int) *fixture {
	f := newFixture(tb)
	f.snapshot = noCatalog.Apply(
		catalog.Change{Kind: catalog.PutPolicy, Label: "c:1", Policy: policy.Policy{Window: policy.Window{Interval: 30, Unit: policy.Days}, Max: most}},
		catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ad, Labels: []policy.Label{"c:1"}}})
	for n := range impressions {
		f.append(regular(n))
	}
	return f
}

// fires reports whether an impression calls for a cap.
func (f *fixture) fires(i logformat.Impression) bool {
	appended, err := f.logs.Append(f.Context(), f.snapshot, []logformat.Impression{i})
	f.check(err)
	history, err := f.logs.ReadAfter(f.Context(), f.snapshot, appended)
	f.check(err)
	var evaluator evaluate.Evaluator
	evaluator.Use(f.snapshot)
	return len(evaluator.Fires(history, appended.Additions, start).Of(ann)) > 0
}

func TestALongLogIsCountedExactlyWithoutBeingReadWhole(t *testing.T) {
	f := newRegular(t, 1000, 1100)
	m := &meter{Memory: f.store}
	f.logs = logstore.New(m, logstore.Config{Now: func() time.Time { return start }})
	for n := 1000; n < 1100; n++ {
		if fires := f.fires(regular(n)); fires != (n == 1099) {
			t.Fatalf("impression %d fires: %t", n+1, fires)
		}
	}
	if each, whole := m.bytes/100/2, 1050*logformat.RecordSize; each > whole/2 {
		t.Errorf("an impression moves %d bytes of a log of %d", each, whole)
	}
	if n := len(f.read(ann, bo)); n != 1100 {
		t.Errorf("the logs hold %d", n)
	}
}

func TestSealedImpressionsAreStillKnownAsDuplicatesAndTokens(t *testing.T) {
	f := newRegular(t, 500, 1000)
	retry, reused, noNonce, late := regular(10), regular(20), regular(30), impression("late", 2000*10*time.Minute, "ffffffffffffffff", ann, bo)
	retry.At, reused.At, reused.ID, noNonce.At, noNonce.Nonce = start.UnixMilli(), start.UnixMilli(), 1, start.UnixMilli(), 0
	for want, i := range map[logformat.Outcome]logformat.Impression{logformat.Duplicate: retry, logformat.ReusedToken: reused, logformat.Counted: late} {
		if got := f.append(i)[0]; got != want {
			t.Errorf("the outcome is %d, and should be %d", got, want)
		}
	}
	if got := f.append(noNonce)[0]; got != logformat.Duplicate || len(f.read(ann)) != 501 {
		t.Errorf("without its nonce the outcome is %d, and the log holds %d", got, len(f.read(ann)))
	}
}

func TestALostOrDamagedSummaryOnlyCostsTime(t *testing.T) {
	f, name := newRegular(t, 200, 202), "{"+annLogName+"}:summary"
	for n, harm := range [][]byte{nil, []byte("\x02damaged")} {
		f.check(f.store.Put(t.Context(), name, harm, start.Unix()+60))
		if fires := f.fires(regular(200 + n)); fires != (n == 1) || len(f.stored(name)) < 1000 {
			t.Errorf("impression %d fires: %t; its summary has %d bytes", 201+n, fires, len(f.stored(name)))
		}
	}
}

func TestErasureLeavesNoTraceInSealedLogs(t *testing.T) {
	f := newRegular(t, 200, 201)
	f.snapshot = f.snapshot.Apply(catalog.Change{Kind: catalog.Erase, At: start.UnixMilli() - 1, Identities: []identity.Key{bo}})
	f.check(f.logs.Erase(t.Context(), f.snapshot, []identity.Key{bo}, func(context.Context, []identity.Key) error { return nil }))
	if left := f.traces(bo); len(left) > 0 || !f.fires(regular(200)) {
		t.Errorf("%v still hold the identity, and the other has %d impressions", left, len(f.read(ann)))
	}
}

func TestWithSealingOffOnlyVersionOneIsWritten(t *testing.T) {
	f := newFixture(t)
	f.logs.SealAfter(0)
	for n := range 300 {
		f.append(regular(n))
	}
	if left := f.traces(ann); f.stored(annLogName)[0] != 1 || slices.ContainsFunc(left, func(name string) bool { return strings.HasPrefix(name, "{") }) {
		t.Errorf("the log is in %v", left)
	}
}

func TestALongListOfTheIndexIsSplitAndStillListsEveryone(t *testing.T) {
	const users = 60_000
	f := newFixture(t)
	keyOf := func(n int) (key identity.Key) {
		binary.BigEndian.PutUint64(key[8:], uint64(n+1)*0x9e3779b97f4a7c15)
		return key
	}
	for first := 0; first < users; first += 1000 {
		var batch []logformat.Impression
		for n := first; n < first+1000; n++ {
			batch = append(batch, impression("a", time.Hour, "", keyOf(n)))
		}
		f.append(batch...)
	}
	erased := []identity.Key{keyOf(0), keyOf(users - 1)}
	f.snapshot = noCatalog.Apply(catalog.Change{Kind: catalog.Erase, At: start.UnixMilli(), Identities: erased})
	f.check(f.logs.Erase(t.Context(), f.snapshot, erased, func(context.Context, []identity.Key) error { return nil }))
	if anchors := f.anchors(); len(anchors) != users-2 || slices.Contains(anchors, erased[1]) {
		t.Errorf("the index lists %d", len(anchors))
	}
	f.check(f.store.Scan(t.Context(), "index:", func(names []string) {
		if lengths, err := f.store.Lengths(t.Context(), names); err != nil || slices.Max(lengths) > 45_000 {
			t.Errorf("its longest list has %d items, %v", slices.Max(lengths), err)
		}
	}))
}

// Whatever a summary and its head hold, counting neither panics nor loses the new impression.
func FuzzSummary(f *testing.F) {
	seed := newRegular(f, 100, 5)
	f.Add(seed.stored("{"+annLogName+"}:summary"), seed.stored(annLogName)[9:])
	f.Fuzz(func(t *testing.T, summary, segments []byte) {
		f := newRegular(t, 0, 5)
		head := slices.Concat(binary.LittleEndian.AppendUint64([]byte{2}, xxh3.Hash(summary)), segments)
		f.check(f.store.Put(t.Context(), annLogName, head, start.Unix()+60))
		f.check(f.store.Put(t.Context(), "{"+annLogName+"}:summary", summary, start.Unix()+60))
		f.logs.SealAfter(1)
		if f.fires(regular(1999)); !slices.Contains(f.read(bo), regular(1999)) {
			t.Error("the impression is lost")
		}
	})
}
