//go:build integration

package faults

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/stream"
)

// makeAgain deletes topics and makes them again. The rig's own connections are new afterwards.
func (r *rig) makeAgain(topics ...stream.Topic) {
	r.t.Helper()
	for _, topic := range topics {
		_, err := r.backends.Kafka.Admin().DeleteTopic(r.t.Context(), r.backends.Kafka.Name(topic))
		check(r.t, err)
	}
	servers.Output(r.t, servers.Command(r.t, r.Settings, "capline", "topics", "create"))
	var err error
	r.backends, err = servers.Parse[backends.Pipeline](r.t, r.Settings).Open(r.t.Context(), zap.NewNop(), nil)
	check(r.t, err)
	r.t.Cleanup(r.backends.Close)
}

func (r *rig) awaitExit(cause string, programs ...*servers.Program) {
	r.t.Helper()
	for _, p := range programs {
		r.await("a program to exit", func(context.Context) error {
			if p.Running() {
				return errors.New("it is running")
			}
			return nil
		})
		if lines := strings.Split(strings.TrimSpace(p.Log()), "\n"); !strings.Contains(lines[len(lines)-1], cause) {
			r.t.Fatalf("its last words lack %q: %s", cause, lines[len(lines)-1])
		}
	}
}

func TestExposuresMadeAgainAreCountedFromTheirStart(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	r.load.stop()
	r.awaitCaughtUp()
	before := r.length(stream.Exposures)

	r.makeAgain(stream.Exposures)
	began := time.Now()
	r.awaitExit("exposures was deleted", r.Ingest, r.ExposureWorker)
	r.measured("ingest and the worker exited after %s", since(began))

	// The new topic grows past the old offsets before the worker is back.
	r.seen.next = nil
	r.Ingest.Start()
	r.load.start()
	r.awaitCount("the new topic", 1.5*float64(before), func() float64 { return float64(r.length(stream.Exposures)) })
	r.recovers("the restart", r.ExposureWorker.Start)
	r.verify()
}

func TestFiresThatWereLostWithTheirTopicAreMadeUpFor(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	r.stop(r.CapfireWorker)
	r.flow()
	r.flow()
	r.awaitHandled(worker)

	r.makeAgain(stream.CapFires, stream.Pixels)
	r.awaitExit("pixels was deleted", r.Ingest)
	r.awaitExit("cap-fires was deleted", r.ExposureWorker, r.PolicyReeval)
	for _, p := range []*servers.Program{r.Ingest, r.ExposureWorker, r.CapfireWorker, r.PolicyReeval} {
		p.Start()
	}
	r.verify()
}

func TestCatalogMadeAgainFreesNobody(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	r.load.stop()
	r.awaitCaughtUp()
	before, err := oracle.Stored(t.Context(), r.backends.Caps)
	check(t, err)
	r.stop(r.CapfireWorker)

	r.makeAgain(stream.PolicyChanges)
	r.awaitExit("policy-changes was deleted", r.ExposureWorker, r.PolicyReeval, r.IdentityMatch)

	// Neither a repair of nothing, nor a part of the catalog that outgrows the old revision, lets them go on.
	r.PolicyReeval.Start()
	repair := func() { servers.Output(t, servers.Command(t, r.Settings, "capline", "reeval", "--all", "--no-wait")) }
	repair()
	for range 12 {
		r.change()
	}
	held := []*servers.Program{r.ExposureWorker, r.CapfireWorker, r.IdentityMatch}
	for _, p := range held {
		p.Spawn()
	}
	r.awaitExit("capline reeval --all", held...)
	after, err := oracle.Stored(t.Context(), r.backends.Caps)
	check(t, err)
	check(t, before.Compare(after, time.Now()))

	r.apply(market(0).catalog(0))
	repair()
	for _, p := range held {
		p.Start()
	}
	r.load.start()
	r.flow()
	r.verify()
}
