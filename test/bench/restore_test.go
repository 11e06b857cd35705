//go:build integration

package bench

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// BenchmarkRestore flushes a Valkey that holds four weeks of impressions, under a cap of three a day.
func BenchmarkRestore(b *testing.B) {
	sizes(b, "events", func(r *rig, n int) {
		daily := testkit.Limit("campaign:1", 3)
		daily.Policy.Window = policy.Window{Interval: 1, Unit: policy.Days}
		r.change(daily, testkit.Register(0, "campaign:1"), testkit.Register(1, "campaign:1"))
		const span = 28 * 24 * time.Hour
		first := time.Now().Add(-span)
		var records []*kgo.Record
		for i, e := range testkit.Traffic(n, n/10, 4) {
			at := first.Add(span / time.Duration(n) * time.Duration(i))
			e.At = at.UnixMilli()
			if records = append(records, &kgo.Record{Key: e.AppendKey(nil), Value: e.Append(nil), Timestamp: at}); len(records) == 50_000 || i == n-1 {
				r.produceDated(records)
				records = nil
			}
		}
		r.awaitCaughtUp()

		r.valkey.Do("FLUSHALL")
		began := time.Now()
		r.awaitRestore(func(restore *api.Restore) bool { return restore == nil || !restore.Withholding })
		r.ReportMetric(time.Since(began).Seconds(), "windows-s")
		r.awaitRestore(func(restore *api.Restore) bool { return restore == nil })
		r.ReportMetric(time.Since(began).Seconds(), "all-s")
		r.ReportMetric(r.peakMegabytes(r.ExposureWorker.Process), "peak-MB")
	}, 1_000_000)
}

// produceDated uses a client without a delivery timeout, which would count from the records' timestamps.
func (r *rig) produceDated(records []*kgo.Record) {
	client, err := r.back.Kafka.Client("", kgo.DefaultProduceTopic(r.back.Kafka.Name(stream.Exposures)))
	testkit.Check(r, err)
	defer client.Close()
	testkit.Check(r, client.ProduceSync(r.Context(), records...).FirstErr())
}

func (r *rig) awaitRestore(reached func(*api.Restore) bool) {
	for ; ; time.Sleep(50 * time.Millisecond) {
		state, err := r.back.Deployment.Survey(r.Context())
		if testkit.Check(r, err); reached(state.Restore()) {
			return
		}
	}
}
