//go:build integration

package bench

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"go.uber.org/zap"

	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/stream"
)

// rig is a pipeline of child processes, and this process's own view of its back ends.
type rig struct {
	*testing.B
	*servers.Pipeline
	back   *backends.Backends
	valkey *servers.ValkeyServer
}

// start keeps everything in one Valkey, unless settings say otherwise.
func start(b *testing.B, settings ...servers.Settings) *rig {
	b.Helper()
	r := &rig{B: b, valkey: servers.StartValkey(b, servers.ValkeyOptions{})}
	r.Pipeline = servers.StartPipeline(b, servers.PlainKafka(b), r.valkey.Settings(), servers.Settings{"CAPLINE_SWEEP_RATE": "0", "CAPLINE_REPLAY_RATE": "0"}, servers.Merge(settings...))
	var err error
	r.back, err = servers.Parse[backends.Pipeline](b, r.Settings).Open(b.Context(), zap.NewNop(), nil)
	testkit.Check(b, err)
	b.Cleanup(r.back.Close)
	b.ReportMetric(0, "ns/op") // Each figure has its own unit.
	return r
}

func (r *rig) change(changes ...catalog.Change) {
	testkit.Change(r, r.back, changes...)
	r.awaitCaughtUp()
}

func (r *rig) produce(events []event.Exposure) {
	for some := range slices.Chunk(events, 50_000) {
		testkit.Produce(r, r.back, some...)
	}
}

func (r *rig) awaitCaughtUp() { testkit.Check(r, r.back.AwaitCaughtUp(r.Context())) }

// firstImpressions gives each of so many users one impression of a package, with two identities.
func firstImpressions(users, pkg int) []event.Exposure {
	events := make([]event.Exposure, users)
	for user := range events {
		events[user] = event.Exposure{
			ID: fmt.Sprint(pkg, "-", user), At: time.Now().UnixMilli(), Package: testkit.Package(pkg),
			Identities: []identity.Key{testkit.Key(user, 0), testkit.Key(user, 1)},
		}
	}
	return events
}

func seconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

// cpuSeconds sums the user and system time of processes.
func (r *rig) cpuSeconds(processes ...*servers.Process) (total float64) {
	for _, p := range processes {
		stat := servers.ReadFile(r, fmt.Sprintf("/proc/%d/stat", p.PID()))
		for _, field := range strings.Fields(stat[strings.LastIndexByte(stat, ')'):])[12:14] {
			ticks, err := strconv.ParseFloat(field, 64)
			testkit.Check(r, err)
			total += ticks / 100
		}
	}
	return total
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakOf is the most resident memory that a process has had, in MB, or 0 once it has ended.
func peakOf(pid int) (megabytes float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := peakMemory.FindSubmatch(status); match != nil {
		megabytes, _ = strconv.ParseFloat(string(match[1]), 64)
	}
	return megabytes / 1024
}

func (r *rig) peakMegabytes(p *servers.Process) float64 { return peakOf(p.PID()) }

// runForPeak runs a command and watches its memory. Its rusage would include this process's, from before the exec.
func (r *rig) runForPeak(program string, args ...string) (megabytes float64) {
	command := servers.Command(r, r.Settings, program, args...)
	testkit.Check(r, command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			testkit.Check(r, err)
			return megabytes
		case <-time.After(50 * time.Millisecond):
			megabytes = max(megabytes, peakOf(command.Process.Pid))
		}
	}
}

// topicBytes is what a topic takes on the broker's disk.
func (r *rig) topicBytes(topic stream.Topic) (size float64) {
	dirs, err := r.back.Kafka.Admin().DescribeAllLogDirs(r.Context(), nil)
	testkit.Check(r, err)
	dirs.Each(func(dir kadm.DescribedLogDir) {
		for _, partition := range dir.Topics[r.back.Kafka.Name(topic)] {
			size += float64(partition.Size)
		}
	})
	return size
}

// compact has a Kvrocks write its tables anew, and waits for that.
func (r *rig) compact(kvrocks *servers.ValkeyServer) {
	kvrocks.Do("COMPACT")
	servers.Await(r, "the compaction", func() error {
		if time.Sleep(time.Second); kvrocks.Info("is_compacting") != "no" {
			return errors.New("it is under way")
		}
		return nil
	})
}
