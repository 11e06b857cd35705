//go:build integration

package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"example.com/capline/internal/ops/size"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// BenchmarkSize holds `capline size` against real stores. Each figure is what was measured, over the estimate.
func BenchmarkSize(b *testing.B) {
	for name, shape := range map[string]size.Traffic{
		"reach":    {People: 100_000, Identities: 1, Packages: 5},
		"usual":    {People: 20_000, Identities: 2, Packages: 10},
		"regulars": {People: 1_000, Identities: 3, Packages: 40},
	} {
		shape.Impressions, shape.Capped, shape.Peak, shape.Retention = 200_000, 0.5, 1, policy.Retention(30*24*time.Hour)
		for _, stores := range []size.Stores{{}, {LogsOnDisk: true, CapsByLabel: true}} {
			b.Run(fmt.Sprintf("%s/disk=%t", name, stores.LogsOnDisk), func(b *testing.B) { measureSize(b, shape, stores) })
		}
	}
}

func measureSize(b *testing.B, shape size.Traffic, stores size.Stores) {
	var r *rig
	var memory, disk *servers.ValkeyServer
	if stores.LogsOnDisk {
		memory, disk = servers.StartValkey(b, servers.ValkeyOptions{}), servers.StartValkey(b, servers.ValkeyOptions{Kvrocks: true})
		r = start(b, disk.Settings(), memory.Settings().ForCapState(), servers.Settings{"CAPLINE_CAP_LAYOUT": "labels"})
	} else {
		r = start(b)
		memory = r.valkey
	}
	// Half of the people see one campaign, and reach its cap. The others see another, and do not.
	packages, people, total := int(shape.Packages), int(shape.People), int(shape.Impressions)
	reached := testkit.Limit("campaign:0", min(total/people, 5))
	reached.Policy.Window.Interval = 32
	changes := []catalog.Change{reached, testkit.Limit("campaign:1", 1000)}
	for n := range 2 * packages {
		changes = append(changes, testkit.Register(n, policy.Label(fmt.Sprint("campaign:", n%2))))
	}
	r.change(changes...)
	random, events := rand.New(rand.NewPCG(1, 0)), make([]event.Exposure, total)
	for n := range events {
		age := 29 * 24 * time.Hour / time.Duration(total) * time.Duration(total-n)
		e := event.Exposure{
			ID: fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()), At: time.Now().Add(-age).UnixMilli(),
			Package: testkit.Package(2*random.IntN(packages) + n%2), Nonce: event.Nonce(fmt.Sprintf("%016x", random.Uint64())),
			Identities: make([]identity.Key, int(shape.Identities)),
		}
		for kind := range e.Identities {
			e.Identities[kind] = testkit.Key(n%people, kind)
		}
		events[n] = e
	}
	number := func(s *servers.ValkeyServer, field string) float64 {
		return must.Get(strconv.ParseFloat(s.Info(field), 64))
	}
	empty, want := number(memory, "used_memory"), shape.Need(stores)

	// The last tenth is live traffic: no batch has two events of one person.
	r.produce(events[:total*9/10])
	r.awaitCaughtUp()
	workers, backing := []*servers.Process{r.ExposureWorker.Process, r.CapfireWorker.Process}, []*servers.Process{memory.Process}
	if disk != nil {
		backing = append(backing, disk.Process)
	}
	workersBefore, storesBefore := r.cpuSeconds(workers...), r.cpuSeconds(backing...)
	for first := total * 9 / 10; first < total; first += 1000 {
		r.produce(events[first : first+1000])
		r.awaitCaughtUp()
	}
	workerMicros, storeMicros := shape.Micros(stores)
	r.ReportMetric((r.cpuSeconds(workers...)-workersBefore)*1e7/float64(total)/workerMicros, "workers-CPU")
	r.ReportMetric((r.cpuSeconds(backing...)-storesBefore)*1e7/float64(total)/storeMicros, "stores-CPU")
	r.ReportMetric((number(memory, "used_memory")-empty)/want.Memory, "memory")
	r.ReportMetric(r.topicBytes(stream.Exposures)/want.KafkaDisk, "kafka-disk")
	if disk != nil {
		r.compact(disk)
		r.ReportMetric(number(disk, "used_db_size")/want.Disk, "disk")
	}
}
