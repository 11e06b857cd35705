package logstore_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// BenchmarkEvaluate has the shapes of the table in AdCP's impression tracker
// reference. Each package has its own label, capped over 30 days. "reached" has
// a maximum of 5, at which a tally can stop; "unreached" has one that forces it
// through every entry. "plain" is a scan of fixed-size entries into a map of
// ids, as the reference describes it, in one pass for all labels.
func BenchmarkEvaluate(b *testing.B) {
	for _, shape := range []struct {
		packages int
		keys     []identity.Key
	}{{1, []identity.Key{ann}}, {1000, []identity.Key{ann, bo, cy}}} {
		for _, entries := range []int{100, 1000, 10_000} {
			name := fmt.Sprintf("packages=%d/entries=%d", shape.packages, entries)
			random := rand.New(rand.NewPCG(1, 0))
			var impressions []logformat.Impression
			var plain []byte
			for n := range entries {
				// One entry is outside the window, so that 10,000 do not reach the highest maximum.
				at, pkg := start.Add(-time.Duration(n)*time.Minute), random.IntN(shape.packages)
				if n == entries-1 {
					at = start.AddDate(0, 0, -31)
				}
				e := event.Exposure{ID: fmt.Sprint(n), At: at.UnixMilli(), Package: benchPackage(pkg), Identities: shape.keys}
				impressions = append(impressions, logformat.ImpressionOf(&e))
				for _, word := range []uint64{uint64(e.At), uint64(impressions[n].ID), uint64(pkg)} {
					plain = binary.LittleEndian.AppendUint64(plain, word)
				}
			}
			b.Run(name+"/reached", func(b *testing.B) { benchEvaluate(b, impressions, shape.packages, 5) })
			b.Run(name+"/unreached", func(b *testing.B) { benchEvaluate(b, impressions, shape.packages, policy.MaxImpressions) })
			b.Run(name+"/plain", func(b *testing.B) { benchPlainScan(b, plain, len(shape.keys)) })
		}
	}
}

func benchPackage(n int) catalog.Ref {
	return catalog.Ref{Seller: ad.Seller, ID: catalog.PackageID(fmt.Sprint(n))}
}

// benchEvaluate times the way from the stored bytes to the newest impression's cap or, with many packages, to all caps.
func benchEvaluate(b *testing.B, impressions []logformat.Impression, packages, most int) {
	f := newFixture(b)
	for n := range packages {
		label := policy.Label(fmt.Sprint("c:", n))
		f.snapshot = f.snapshot.Apply(
			catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: policy.Policy{Window: policy.Window{Interval: 30, Unit: policy.Days}, Max: most}},
			catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: benchPackage(n), Labels: []policy.Label{label}}})
	}
	f.append(impressions...)
	var evaluator evaluate.Evaluator
	evaluator.Use(f.snapshot)
	keys := []identity.Key{impressions[0].Identities.At(0)}
	for b.Loop() {
		history, err := f.logs.Read(b.Context(), f.snapshot, keys)
		if err != nil {
			b.Fatal(err)
		}
		if packages == 1 {
			evaluator.CappedUntil(history, impressions[0], "c:0")
		} else {
			evaluator.Evaluate(history, start)
		}
	}
}

func benchPlainScan(b *testing.B, log []byte, identities int) {
	since := uint64(start.AddDate(0, 0, -30).UnixMilli())
	for b.Loop() {
		seen, counts := map[uint64]struct{}{}, map[uint64]int{}
		for range identities {
			for rest := log; len(rest) > 0; rest = rest[24:] {
				at, id, label := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[8:]), binary.LittleEndian.Uint64(rest[16:])
				if _, known := seen[id]; !known && at >= since {
					seen[id] = struct{}{}
					counts[label]++
				}
			}
		}
	}
}
