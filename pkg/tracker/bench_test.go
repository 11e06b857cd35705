package tracker_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

// BenchmarkRecord counts ten impressions a user into the in-memory store.
func BenchmarkRecord(b *testing.B) {
	var changes []catalog.Change
	for n := range 4 {
		label := policy.Label(fmt.Sprint("campaign:", n))
		changes = append(changes, testkit.Limit(label, 3), testkit.Register(n, label))
	}
	for _, size := range []struct{ events, batch int }{{10_000, 1}, {10_000, 1000}, {100_000, 1000}} {
		events := testkit.Traffic(size.events, size.events/10, 4)
		b.Run(fmt.Sprintf("events=%d/batch=%d", size.events, size.batch), func(b *testing.B) {
			for b.Loop() {
				t := tracker.New(store.NewMemory(time.Now), exposure.Config{}, changes...)
				for batch := range slices.Chunk(events, size.batch) {
					if _, err := t.Record(b.Context(), batch...); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(events)), "ns/event")
		})
	}
}
