//go:build integration

package faults

import (
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
)

// maxTakeover is the promise for how soon a dead member's partitions move.
const maxTakeover = 15 * time.Second

// holdWrites makes a server answer no write until release is called.
func holdWrites(valkey *servers.ValkeyServer) (release func()) {
	if valkey.IsKvrocks() { // It cannot pause only its writes.
		valkey.Freeze()
		return valkey.Thaw
	}
	valkey.Do("CLIENT", "PAUSE", "600000", "WRITE")
	return func() { valkey.Do("CLIENT", "UNPAUSE") }
}

// killMidBatch kills a role's instance while it waits for a write, which then never happens.
func (r *rig) killMidBatch(role role, victim *servers.Program, writesTo *servers.ValkeyServer) (heir *servers.Program) {
	r.t.Helper()
	heir = r.another(role.program)
	r.awaitMembers(role, 2)
	r.catchUp()
	release := holdWrites(writesTo)
	r.change()
	r.awaitStalled(victim, 1)
	victim.Kill()
	killed := time.Now()
	r.flow()
	release()

	r.awaitMembers(role, 1)
	if r.measured("the partitions moved %s after kill -9", since(killed)); time.Since(killed) > maxTakeover {
		r.t.Errorf("that is over %s", maxTakeover)
	}
	return heir
}

func TestKilledExposureWorkerLosesNothing(t *testing.T) {
	t.Parallel()
	valkey := ownLogs(t)
	r := start(t, valkey.Settings())
	r.killMidBatch(worker, r.ExposureWorker, valkey)
	r.recovers("that", func() {})
	r.verify()
}

func TestKilledCapWriterLosesNothing(t *testing.T) {
	t.Parallel()
	caps := ownValkey(t)
	r := start(t, ownLogs(t).Settings(), caps.Settings().ForCapState())
	r.killMidBatch(writer, r.CapfireWorker, caps)
	r.recovers("that", func() {})
	r.verify()
}

func TestKilledSweepIsFinishedByAnotherInstance(t *testing.T) {
	t.Parallel()
	valkey := ownLogs(t)
	r := start(t, valkey.Settings())
	r.PolicyReeval = r.killMidBatch(sweeper, r.PolicyReeval, valkey)
	r.recovers("that", func() {})
	r.verify()
}

func TestKillingEveryProgramAtOnceLosesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	// Ingest dies in the middle of a burst more often than not, but not each time.
	for range 3 {
		r.Ingest.Restart()
		r.flow()
	}
	r.change()
	all := []*servers.Program{r.PolicyReeval, r.CapfireWorker, r.ExposureWorker, r.Ingest, r.IdentityMatch}
	for _, p := range all {
		p.Kill()
	}
	r.recovers("kill -9", func() {
		r.Ingest.Start()
		r.IdentityMatch.Start()
		// Each is ready only when its group has given up on the dead member, and they wait for that together.
		for _, p := range all[:3] {
			p.Spawn()
		}
	})
	r.verify()
}

func TestRollingRestartLosesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	var longest time.Duration
	for name, running := range map[string]**servers.Program{
		"ingest": &r.Ingest, "identity-match": &r.IdentityMatch,
		worker.program: &r.ExposureWorker, writer.program: &r.CapfireWorker, sweeper.program: &r.PolicyReeval,
	} {
		r.change()
		old := *running
		*running = r.another(name)
		r.load.ingest.Store(new(r.Ingest.URL))
		// A load balancer's pause before SIGTERM: requests that chose the old address reach it.
		r.flow()
		began := time.Now()
		r.stop(old)
		r.catchUp()
		longest = max(longest, since(began))
	}
	r.measured("caught up at most %s after each SIGTERM", longest)
	if unanswered := r.load.tally().unanswered; unanswered > 0 {
		t.Errorf("%d requests got no answer", unanswered)
	}
	r.verify()
}

func TestScalingWorkersUpAndDownLosesNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	running := map[role][]*servers.Program{worker: {r.ExposureWorker}, writer: {r.CapfireWorker}}
	var longest time.Duration
	// Five is more than there are partitions.
	for _, size := range []int{2, 5, 3, 1} {
		r.change()
		for role, instances := range running {
			for len(instances) < size {
				instances = append(instances, r.another(role.program))
			}
			r.stop(instances[:len(instances)-size]...)
			running[role] = instances[len(instances)-size:]
		}
		began := time.Now()
		r.awaitMembers(worker, size)
		r.awaitMembers(writer, size)
		r.catchUp()
		longest = max(longest, since(began))
	}
	r.measured("caught up at most %s after each step", longest)
	r.verify()
}
