//go:build integration

package faults

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"example.com/capline/internal/testing/servers"
)

func TestFrozenValkeyStallsAndLosesNothing(t *testing.T) {
	t.Parallel()
	valkey := ownValkey(t)
	r := start(t, valkey.Settings())
	leaving := r.another(worker.program)
	r.awaitMembers(worker, 2)
	valkey.Freeze()
	r.change()
	if eligible, err := r.eligible("anyone", market(0).ref("a")); err == nil {
		t.Errorf("identity-match gave an answer without cap state: eligible is %t", eligible)
	}

	// The batch that it abandons goes to the other, which is stalled too.
	r.awaitStalled(leaving, 1)
	began := time.Now()
	r.stop(leaving)
	r.measured("a stalled worker stopped in %s", since(began))
	r.awaitStalled(r.ExposureWorker, 12)
	r.recovers("Valkey woke", valkey.Thaw)
	r.verify()
}

func TestValkeyOutOfMemoryStallsAndLosesNothing(t *testing.T) {
	t.Parallel()
	logs, caps := ownValkey(t), ownValkey(t)
	r := start(t, logs.Settings(), caps.Settings().ForCapState())
	for full, stalled := range map[*servers.ValkeyServer]*servers.Program{logs: r.ExposureWorker, caps: r.CapfireWorker} {
		// Buffers come and go at the limit, so at first only some of a batch's writes fail.
		full.Do("CONFIG", "SET", "maxmemory", full.Info("used_memory"))
		r.change()
		r.awaitRetries(stalled)
		full.Do("CONFIG", "SET", "maxmemory", "1")
		r.awaitRetries(stalled)
		if !strings.Contains(stalled.Log(), "maxmemory") {
			t.Error("the log does not name the cause")
		}
		if _, err := r.eligible("anyone", market(0).ref("a")); err != nil {
			t.Errorf("identity-match needs no memory, but says: %v", err)
		}
		r.recovers("maxmemory was raised", func() { full.Do("CONFIG", "SET", "maxmemory", "0") })
	}
	r.verify()
}

// age makes all that has been handled look older than the minutes that consumers
// go back by themselves. It does so by committing their offsets without their checkpoints.
func (r *rig) age(role role, instance *servers.Program) {
	r.t.Helper()
	r.stop(instance)
	kafka := r.backends.Kafka
	committed, err := kafka.Committed(r.t.Context(), role.topic, role.program)
	check(r.t, err)
	var offsets kadm.Offsets
	for partition, offset := range committed {
		offsets.AddOffset(kafka.Name(role.topic), partition, offset, -1)
	}
	check(r.t, kafka.Admin().CommitAllOffsets(r.t.Context(), kafka.Group(role.program), offsets))
	instance.Start()
}

// confirmLoss fails the test if a fault that is meant to lose data has lost none.
// The load must have stopped.
func (r *rig) confirmLoss() {
	r.t.Helper()
	r.await("a sign that impressions are lost", func(ctx context.Context) error {
		if err := r.compare(ctx); err == nil || !strings.Contains(err.Error(), "by -1") {
			return fmt.Errorf("the comparison says: %v", err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}

func TestReplayRestoresAValkeyThatRestartedEmpty(t *testing.T) {
	t.Parallel()
	valkey := ownValkey(t)
	r := start(t, valkey.Settings())
	r.change()
	r.catchUp()
	r.age(worker, r.ExposureWorker)
	r.age(writer, r.CapfireWorker)
	r.age(sweeper, r.PolicyReeval)
	r.flow()

	valkey.Kill()
	// This change is swept while most of the logs are missing.
	r.change()
	r.awaitRetries(r.ExposureWorker)
	r.recovers("Valkey was back", valkey.Start)
	r.load.stop()
	r.confirmLoss()
	r.load.start()
	if !strings.Contains(r.ExposureWorker.Log(), "capline replay") {
		t.Error("the log does not tell the operator what to do")
	}
	r.recovers("the replay began", func() { servers.Output(t, servers.Command(t, r.Settings, "capline", "replay")) })
	r.verify()
}
