//go:build integration

package faults

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/stream"
)

const partitions = 4

// role is a program that consumes a topic.
type role struct {
	program string
	topic   stream.Topic
}

var (
	worker  = role{kafka.ExposureWorker, stream.Exposures}
	writer  = role{kafka.CapfireWorker, stream.CapFires}
	sweeper = role{kafka.PolicyReeval, stream.PolicyChanges}
)

// rig is a pipeline under load.
type rig struct {
	*servers.Pipeline
	t    *testing.T
	load *load
	// backends is the test's own connections, for looking.
	backends *backends.Backends
	client   *http.Client
	// versions holds how often each market's catalog has changed, and turn picks the next to.
	versions [markets]int
	turn     int
	seen     seen
}

// start returns a rig on the shared Kafka, once pixels have gone all the way through it.
func start(t *testing.T, settings ...servers.Settings) *rig {
	t.Helper()
	return startOn(t, servers.PlainKafka(t), settings...)
}

func startOn(t *testing.T, cluster servers.Settings, settings ...servers.Settings) *rig {
	t.Helper()
	small := servers.Settings{"CAPLINE_PARTITIONS": fmt.Sprint(partitions)}
	r := &rig{t: t, Pipeline: servers.StartPipeline(t, small, cluster, capsBesideKvrocks(t, servers.Merge(settings...))), client: &http.Client{Timeout: 30 * time.Second}}
	r.openBackends()

	for m := range market(markets) {
		r.apply(m.catalog(0))
	}
	r.load = startLoad(t, r.Settings, r.Ingest.URL)
	r.flow()
	r.catchUp()
	return r
}

func (r *rig) openBackends() {
	r.t.Helper()
	var err error
	r.backends, err = servers.Parse[backends.Pipeline](r.t, r.Settings).Open(r.t.Context(), zap.NewNop(), nil)
	check(r.t, err)
	r.t.Cleanup(r.backends.Close)
}

func ownValkey(t *testing.T, config ...string) *servers.ValkeyServer {
	t.Helper()
	return servers.StartValkey(t, servers.ValkeyOptions{Config: config})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// await polls a condition that asks the servers. It rests between tries, and
// bounds each, because a server that is frozen would never answer.
func (r *rig) await(what string, condition func(ctx context.Context) error) {
	r.t.Helper()
	servers.Await(r.t, what, func() error {
		ctx, cancel := context.WithTimeout(r.t.Context(), 30*time.Second)
		defer cancel()
		err := condition(ctx)
		if err != nil {
			time.Sleep(150 * time.Millisecond)
		}
		return err
	})
}

// measured logs a figure for the table of faults in docs/operations.md.
func (r *rig) measured(format string, args ...any) {
	r.t.Helper()
	r.t.Logf("measured: "+format, args...)
}

func since(began time.Time) time.Duration { return time.Since(began).Round(100 * time.Millisecond) }

// flow returns when about a second's worth of new pixels have been acknowledged.
func (r *rig) flow() {
	r.t.Helper()
	r.awaitMore("acknowledged pixels", 100, func() float64 { return float64(r.load.tally().acknowledged) })
}

func (r *rig) awaitMore(what string, n float64, count func() float64) {
	r.t.Helper()
	r.awaitCount(what, count()+n, count)
}

func (r *rig) awaitCount(what string, atLeast float64, count func() float64) {
	r.t.Helper()
	r.await(fmt.Sprintf("%s to reach %v", what, atLeast), func(context.Context) error {
		if now := count(); now < atLeast {
			return fmt.Errorf("it is at %v", now)
		}
		return nil
	})
}

// length is the number of records on a topic.
func (r *rig) length(topic stream.Topic) int64 {
	r.t.Helper()
	ranges, err := r.backends.Kafka.Ranges(r.t.Context(), topic)
	check(r.t, err)
	return ranges.Len()
}

// catchUp returns when all that is now on the topics has reached cap state.
func (r *rig) catchUp() {
	r.t.Helper()
	r.awaitHandled(worker, sweeper, writer)
}

func (r *rig) awaitHandled(roles ...role) {
	r.t.Helper()
	for _, role := range roles {
		r.await(role.program+" to catch up", func(ctx context.Context) error {
			return r.backends.Kafka.AwaitHandled(ctx, role.topic, role.program)
		})
	}
}

// recovers ends a fault with mend, and logs how long cap state then takes to be up to date.
func (r *rig) recovers(after string, mend func()) {
	r.t.Helper()
	began := time.Now()
	mend()
	r.catchUp()
	r.measured("caught up %s after %s", since(began), after)
	r.flow()
}

// another starts one more instance of a program.
func (r *rig) another(program string, settings ...servers.Settings) *servers.Program {
	r.t.Helper()
	return servers.StartProgram(r.t, servers.Merge(r.Settings, servers.Merge(settings...)), program)
}

// stop sends SIGTERM, and insists on exit status 0.
func (r *rig) stop(programs ...*servers.Program) {
	r.t.Helper()
	for _, p := range programs {
		if status := p.Stop(); status != 0 {
			r.t.Errorf("exit status %d after SIGTERM:\n%s", status, p.Log())
		}
	}
}

// awaitMembers returns when a role's group has n members, which own all of its partitions, and as evenly as can be.
func (r *rig) awaitMembers(role role, n int) {
	r.t.Helper()
	total := partitions
	if role == sweeper {
		total = 1
	}
	name := r.backends.Kafka.Group(role.program)
	r.await(fmt.Sprintf("%d members in %s", n, name), func(ctx context.Context) error {
		groups, err := r.backends.Kafka.Admin().DescribeGroups(ctx, name)
		if err != nil {
			return err
		}
		group, owned, most := groups[name], 0, 0
		for _, member := range group.Members {
			if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
				owned, most = owned+len(assigned.Topics[0].Partitions), max(most, len(assigned.Topics[0].Partitions))
			}
		}
		if group.State != "Stable" || len(group.Members) != n || owned != total || most > (total+n-1)/n {
			return fmt.Errorf("it is %s, with %d members that own %d partitions", group.State, len(group.Members), owned)
		}
		return nil
	})
}
