//go:build integration

package faults

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
)

func TestFrozenValkeyStallsAndLosesNothing(t *testing.T) {
	t.Parallel()
	valkey := ownLogs(t)
	r := start(t, valkey.Settings())
	leaving := r.another(worker.program)
	r.awaitMembers(worker, 2)
	valkey.Freeze()
	r.change()
	if eligible, err := r.eligible("anyone", market(0).ref("a")); err == nil && !valkey.IsKvrocks() {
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
	skipOnKvrocks(t, "it has no maxmemory, and another test fills its disk")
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
