//go:build integration

package bench

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

// BenchmarkDisk counts live events whose logs must come from Kvrocks's disk. It gives the most
// events a second, and then the time from pixel to cap at a quarter of that.
func BenchmarkDisk(b *testing.B) {
	const users, history, cacheMegabytes = 200_000, 1_000_000, 8
	const backlog, paced = 40_000, 40_000
	kvrocks := servers.StartValkey(b, servers.ValkeyOptions{Kvrocks: true, Config: []string{
		"workers 8", fmt.Sprint("rocksdb.block_cache_size ", cacheMegabytes), "rocksdb.write_buffer_size 4",
		"rocksdb.block_size 4096", "rocksdb.cache_index_and_filter_blocks no",
	}})
	caps := servers.StartValkey(b, servers.ValkeyOptions{})
	r := start(b, kvrocks.Settings(), caps.Settings().ForCapState(), servers.Settings{"CAPLINE_CAP_LAYOUT": "labels"})
	r.change(testkit.Limit("campaign:1", 10), testkit.Register(0, "campaign:1"), testkit.Limit("campaign:probe", 1), testkit.Register(9, "campaign:probe"))
	events := testkit.Traffic(history+backlog+paced, users, 1)
	r.produce(events[:history])
	r.awaitCaughtUp()
	r.compact(kvrocks)
	ratio := must.Get(strconv.ParseFloat(kvrocks.Info("used_db_size"), 64)) / (cacheMegabytes << 20)
	if r.ReportMetric(ratio, "logs/cache"); ratio < 10 {
		r.Fatalf("the logs are only %.1f times the cache", ratio)
	}
	go evictTables(r.Context(), kvrocks.Dir)

	live := events[history:]
	for i := range live {
		live[i].At = time.Now().UnixMilli()
	}
	read, cpu := r.bytesFromDisk(kvrocks.Process), r.cpuSeconds(kvrocks.Process)
	rate := backlog / seconds(func() {
		r.produce(live[:backlog])
		r.awaitCaughtUp()
	})
	r.ReportMetric(rate, "events/s")
	r.ReportMetric((r.bytesFromDisk(kvrocks.Process)-read)/backlog/1e3, "disk-kB/event")
	r.ReportMetric((r.cpuSeconds(kvrocks.Process)-cpu)*1e6/backlog, "kvrocks-CPU-µs/event")

	delays := r.pixelToCap(live[backlog:], rate/4)
	r.ReportMetric(delays[len(delays)/2], "median-ms")
	r.ReportMetric(delays[len(delays)*99/100], "p99-ms")
}

// pixelToCap sends events at a rate for ten seconds at most. Meanwhile it has some
// users capped by a pixel, and returns in order how many milliseconds each took.
func (r *rig) pixelToCap(events []event.Exposure, rate float64) (delays []float64) {
	const tick = 10 * time.Millisecond
	load, stop := context.WithTimeout(r.Context(), 10*time.Second)
	var sender sync.WaitGroup
	defer sender.Wait()
	sender.Go(func() {
		defer stop()
		ticks := time.Tick(tick)
		for some := range slices.Chunk(events, 1+int(rate*tick.Seconds())) {
			if <-ticks; load.Err() != nil {
				return
			}
			r.produce(some)
		}
	})
	key := must.Get(tmpx.ReadKeyFile(r.Settings["CAPLINE_TMPX_KEYS"])).Keys()[0]
	for n := 0; load.Err() == nil; n++ {
		user := must.Get(identity.ParseToken(fmt.Sprint("rampid:probe-", n)))
		macros := pixel.Macros{ImpressionID: fmt.Sprint("probe-", n), Token: must.Get(key.Seal(tmpx.NewPlaintext(time.Now(), "US", user)))}
		url := must.Get(pixel.Tag{Base: r.Ingest.URL, Package: testkit.Package(9), Macros: macros}.URL(pixel.Signatures{Secret: r.Settings["CAPLINE_PIXEL_SECRET"]}))
		delays = append(delays, 1e3*seconds(func() {
			testkit.Check(r, servers.Probe(http.DefaultClient, url))
			for !must.Get(r.back.Caps.IsCapped(r.Context(), identity.NewResolver().Keys(user)[0], testkit.Package(9))) {
				time.Sleep(time.Millisecond)
			}
		}))
	}
	slices.Sort(delays)
	return delays
}

// evictTables stands in for direct reads, which Kvrocks 2.14 has no setting for: it keeps taking
// Kvrocks's tables out of the system's page cache. disk-kB/event shows how well that works.
func evictTables(ctx context.Context, dir string) {
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		for _, path := range must.Get(filepath.Glob(filepath.Join(dir, "db", "*.sst"))) {
			if table, err := os.Open(path); err == nil { // A compaction may have deleted it.
				_ = unix.Fadvise(int(table.Fd()), 0, 0, unix.FADV_DONTNEED)
				table.Close()
			}
		}
	}
}

var readBytes = regexp.MustCompile(`(?m)^read_bytes: (\d+)`)

func (r *rig) bytesFromDisk(p *servers.Process) float64 {
	return must.Get(strconv.ParseFloat(readBytes.FindStringSubmatch(servers.ReadFile(r, fmt.Sprintf("/proc/%d/io", p.PID())))[1], 64))
}
