//go:build integration

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// BenchmarkHistory sends live impressions of users who each have some behind them, within the policies'
// window, and three identities. A round has one for each user, so that no batch shares their reads.
// The maximums are never reached, which is the most counting, and leaves cap state out.
func BenchmarkHistory(b *testing.B) {
	const packages, rounds, live = 40, 50, 50_000
	sizes(b, "before", func(r *rig, before int) {
		var changes []catalog.Change
		for n := range packages {
			campaign, advertiser := policy.Label(fmt.Sprint("campaign:", n)), policy.Label(fmt.Sprint("advertiser:", n/8))
			changes = append(changes, testkit.Limit(campaign, 100), testkit.Limit(advertiser, 500), testkit.Register(n, campaign, advertiser))
		}
		r.change(changes...)
		// Many users with few rounds each, or short logs would not stay short.
		each := min(rounds, max(2, before/5))
		users, sent := live/each, 0
		began := time.Now().Add(-20 * 24 * time.Hour)
		round := func(n int) []event.Exposure {
			events := make([]event.Exposure, users)
			for user := range events {
				sent++
				events[user] = event.Exposure{
					ID: fmt.Sprint(sent), At: began.Add(time.Duration(n) * 25 * time.Minute).UnixMilli(), Package: testkit.Package((user + 7*n) % packages),
					Identities: []identity.Key{testkit.Key(user, 0), testkit.Key(user, 1), testkit.Key(user, 2)}, Nonce: event.Nonce(fmt.Sprintf("%016x", sent)),
				}
			}
			return events
		}
		for n := range before {
			r.produce(round(n))
		}
		r.awaitCaughtUp()
		backEnd := []*servers.Process{r.ExposureWorker.Process, r.CapfireWorker.Process, r.valkey.Process}
		cpu := r.cpuSeconds(backEnd...)
		for n := range each {
			r.produce(round(before + n))
			r.awaitCaughtUp()
		}
		r.ReportMetric((r.cpuSeconds(backEnd...)-cpu)*1e6/float64(each*users), "CPU-µs/event")
	}, 10, 150, 1000)
}

// BenchmarkLargeSweep compares every user with the rule, and finds nothing to change. It needs 5 GB.
func BenchmarkLargeSweep(b *testing.B) {
	sizes(b, "users", func(r *rig, users int) {
		r.change(testkit.Limit("campaign:1", 3), testkit.Register(1, "campaign:1"))
		batch, pkg := make([]logformat.Impression, 2000), testkit.Package(1).Fingerprint()
		for first := 0; first < users; first += len(batch) {
			for i := range batch {
				batch[i] = logformat.Impression{At: time.Now().UnixMilli(), Package: pkg, Identities: identity.NewSet(testkit.Key(first+i, 0))}
			}
			_, err := r.back.Logs.Append(r.Context(), r.back.Catalog.Snapshot(), batch)
			testkit.Check(r, err)
		}
		sweeping := []*servers.Process{r.PolicyReeval.Process, r.valkey.Process}
		cpu := r.cpuSeconds(sweeping...)
		r.ReportMetric(float64(users)/seconds(func() { r.change(testkit.Limit("campaign:1", 2)) }), "users/s")
		r.ReportMetric((r.cpuSeconds(sweeping...)-cpu)*1e6/float64(users), "CPU-µs/user")
		r.ReportMetric(r.peakMegabytes(r.PolicyReeval.Process), "peak-MB")

		r.valkey.Do("CONFIG", "RESETSTAT")
		r.change(catalog.Change{Kind: catalog.Erase, Identities: []identity.Key{testkit.Key(users-1, 0)}})
		info := r.valkey.Do("INFO", "commandstats")
		var calls, micros float64
		_, stats, _ := strings.Cut(must.Get(info.ToString()), "cmdstat_lrem:")
		_, err := fmt.Sscanf(stats, "calls=%f,usec=%f", &calls, &micros)
		testkit.Check(r, err)
		r.ReportMetric(micros/1e3, "erasure-LREM-ms")
	}, 2_000_000, 20_000_000)
}
