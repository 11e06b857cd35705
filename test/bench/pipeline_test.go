//go:build integration

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/policyreeval/sweeps"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

func sizes(b *testing.B, unit string, run func(r *rig, n int), all ...int) {
	b.Helper()
	for _, n := range all {
		b.Run(fmt.Sprintf("%s=%d", unit, n), func(b *testing.B) { run(start(b), n) })
	}
}

// BenchmarkSweep changes a maximum so that nobody, and then everybody, is
// capped and freed. The cap writer is paused while a sweep is timed, as if it had
// its own cores; "applied" includes its work.
func BenchmarkSweep(b *testing.B) {
	sizes(b, "users", func(r *rig, users int) {
		r.change(testkit.Limit("campaign:1", 3), testkit.Register(1, "campaign:1"))
		r.produce(firstImpressions(users, 1))
		r.awaitCaughtUp()
		sweeper := sweeps.New(sweep.Config{}, r.back)
		for _, step := range []struct {
			name string
			most int
		}{{"unchanged", 2}, {"capped", 1}, {"freed", 2}} {
			r.CapfireWorker.Stop()
			testkit.Change(r, r.back, testkit.Limit("campaign:1", step.most))
			var done api.Sweep
			servers.Await(r, "the sweep", func() error {
				recent, err := sweeper.Recent(r.Context())
				if err != nil || recent[0].To != r.back.Catalog.Snapshot().Revision() || recent[0].FinishedAt.IsZero() {
					return fmt.Errorf("not finished (%w)", err)
				}
				done = recent[0]
				return nil
			})
			took := done.FinishedAt.Sub(done.StartedAt).Seconds()
			r.ReportMetric(float64(done.Done)/took, step.name+"-users/s")
			r.CapfireWorker.Start()
			r.ReportMetric(float64(done.Done)/(took+seconds(r.awaitCaughtUp)), step.name+"-applied-users/s")
		}
		r.ReportMetric(r.peakMegabytes(r.PolicyReeval.Process), "peak-MB")
	}, 100_000, 1_000_000)
}

// BenchmarkReplay counts one backlog into an empty Valkey twice: with the live
// worker, and with `capline replay`. The cap writer is stopped for both.
func BenchmarkReplay(b *testing.B) {
	sizes(b, "events", func(r *rig, events int) {
		r.change(testkit.Limit("campaign:1", 3), testkit.Register(0, "campaign:1"), testkit.Register(1, "campaign:1"))
		r.ExposureWorker.Stop()
		r.CapfireWorker.Stop()
		r.produce(testkit.Traffic(events, events/10, 4))

		r.ReportMetric(r.topicBytes(stream.Exposures)/float64(events), "kafka-B/event")
		live := seconds(func() {
			r.ExposureWorker.Start()
			testkit.Check(r, r.back.Kafka.AwaitHandled(r.Context(), stream.Exposures, kafka.ExposureWorker))
		})
		r.ReportMetric(float64(events)/live, "live-events/s")
		r.ReportMetric(r.peakMegabytes(r.ExposureWorker.Process), "live-peak-MB")

		r.valkey.Do("FLUSHALL")
		peak := 0.0
		r.ReportMetric(float64(events)/seconds(func() { peak = r.runForPeak("capline", "replay") }), "replay-events/s")
		r.ReportMetric(peak, "replay-peak-MB")
	}, 300_000, 3_000_000)
}

// BenchmarkAdvertiser caps users on a label that many packages share.
func BenchmarkAdvertiser(b *testing.B) {
	sizes(b, "packages", func(r *rig, packages int) {
		const users = 1000
		changes := []catalog.Change{testkit.Limit("advertiser:1", 1)}
		for n := range packages {
			changes = append(changes, testkit.Register(n, "advertiser:1"))
		}
		r.change(changes...)
		backEnd := []*servers.Process{r.ExposureWorker.Process, r.CapfireWorker.Process, r.valkey.Process}
		before := r.cpuSeconds(backEnd...)
		r.produce(firstImpressions(users, 0))
		r.awaitCaughtUp()
		r.ReportMetric((r.cpuSeconds(backEnd...)-before)*1e9/float64(2*users*packages), "CPU-ns/entry")
		r.ReportMetric(r.peakMegabytes(r.CapfireWorker.Process), "peak-MB")
	}, 100, 1000)
}

// BenchmarkLargeCatalog starts a worker on a catalog in which each package has been changed ten times.
func BenchmarkLargeCatalog(b *testing.B) {
	sizes(b, "packages", func(r *rig, packages int) {
		for _, p := range []*servers.Program{r.ExposureWorker, r.CapfireWorker, r.PolicyReeval, r.IdentityMatch} {
			p.Stop()
		}
		relabel := func(n, round int) catalog.Change {
			return testkit.Register(n, policy.Label(fmt.Sprint("campaign:", (n+round)/10)), policy.Label(fmt.Sprint("advertiser:", (n+round*1000)%100)))
		}
		for round := range 10 {
			changes := make([]catalog.Change, packages)
			for n := range changes {
				changes[n] = relabel(n, 10*round)
			}
			testkit.Change(r, r.back, changes...)
		}
		r.ReportMetric(seconds(r.ExposureWorker.Start), "start-s")
		r.ReportMetric(r.peakMegabytes(r.ExposureWorker.Process), "peak-MB")
	}, 10_000, 100_000)
}

// BenchmarkBot times other users' way from the topic to a cap, while 25,000
// events a second arrive from ordinary users, or from one identity.
func BenchmarkBot(b *testing.B) {
	const events, perTick, tick = 1_000_000, 250, 10 * time.Millisecond
	for _, bot := range []bool{false, true} {
		b.Run(fmt.Sprint("bot=", bot), func(b *testing.B) {
			r := start(b)
			r.change(testkit.Limit("campaign:1", 5), testkit.Register(0, "campaign:1"), testkit.Limit("campaign:probe", 1), testkit.Register(9, "campaign:probe"))
			load, probes := testkit.Traffic(events, events/10, 1), firstImpressions(events/perTick, 9)
			backEnd := []*servers.Process{r.ExposureWorker.Process, r.CapfireWorker.Process, r.valkey.Process}
			before, ticker := r.cpuSeconds(backEnd...), time.NewTicker(tick)
			defer ticker.Stop()
			var delays []float64
			sent := map[int]time.Time{}
			for n, some := range slices.Collect(slices.Chunk(load, perTick)) {
				<-ticker.C
				for i := range some {
					if some[i].At = time.Now().UnixMilli(); bot {
						some[i].Identities = []identity.Key{testkit.Key(-1, 0), testkit.Key(-1, 1)}
					}
				}
				if n%10 == 0 {
					some, sent[n] = append(some, probes[n]), time.Now()
				}
				r.produce(some)
				delays = append(delays, r.arrived(probes, sent)...)
			}
			r.awaitCaughtUp()
			slices.Sort(delays)
			r.ReportMetric(delays[len(delays)/2], "median-ms")
			r.ReportMetric(delays[len(delays)*99/100], "p99-ms")
			r.ReportMetric((r.cpuSeconds(backEnd...)-before)*1e6/events, "CPU-µs/event")
		})
	}
}

// arrived returns the milliseconds since each probe that is now capped was sent, and forgets those.
func (r *rig) arrived(probes []event.Exposure, sent map[int]time.Time) (delays []float64) {
	for n, at := range sent {
		capped, err := r.back.Caps.IsCapped(r.Context(), probes[n].Identities[0], probes[n].Package)
		if testkit.Check(r, err); capped {
			delays = append(delays, time.Since(at).Seconds()*1e3)
			delete(sent, n)
		}
	}
	return delays
}
