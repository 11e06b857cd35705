//go:build integration

package faults

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
)

// shard is a primary, and the replica that will replace it.
type shard struct {
	primary, replica *servers.ValkeyServer
	// controlled is the shard's cluster if that is of Kvrocks, whose nodes do not fail over by themselves.
	controlled *servers.ValkeyCluster
}

func startSentinel(t *testing.T) (shard, servers.Settings) {
	t.Helper()
	s := servers.StartSentinel(t, logOptions(t))
	// On a busy machine, one second would bring a failover that nobody asked for.
	s.Sentinel.Do("SENTINEL", "SET", servers.PrimaryName, "down-after-milliseconds", "3000")
	return shard{primary: s.Primary, replica: s.Replica}, s.Settings()
}

func startCluster(t *testing.T) (shard, servers.Settings) {
	t.Helper()
	cluster := servers.StartValkeyCluster(t, logOptions(t, "cluster-node-timeout 3000", "cluster-replica-validity-factor 0"))
	s := shard{primary: cluster.Nodes[0], replica: cluster.AddReplica(0)}
	if s.primary.IsKvrocks() {
		s.controlled = cluster
	}
	return s, cluster.Settings()
}

// outrunReplica has the primary acknowledge impressions, caps and a whole sweep that its replica never gets.
func (r *rig) outrunReplica(s shard) {
	r.t.Helper()
	s.replica.Freeze()
	s.primary.Do("CLIENT", "KILL", "TYPE", "replica")
	r.flow()
	r.recovers("a change, beside a frozen replica", r.change)
}

// failOver takes the primary away with fail, and returns when the replica has its place.
func (r *rig) failOver(s shard, fail func()) {
	r.t.Helper()
	offset := func(server *servers.ValkeyServer, field string) int {
		n, err := strconv.Atoi(server.Info(field))
		check(r.t, err)
		return n
	}
	written := offset(s.primary, "master_repl_offset")
	fail()
	began := time.Now()
	s.replica.Thaw()
	// Kvrocks counts writes and not bytes, and does not note where it was promoted.
	received, least, unit := offset(s.replica, "master_repl_offset"), 100, "writes"
	if s.controlled != nil {
		s.controlled.Promote(0)
	}
	r.await("the replica to be promoted", func(context.Context) error {
		if role := s.replica.Info("role"); role != "master" {
			received = offset(s.replica, "master_repl_offset")
			return fmt.Errorf("its role is %s", role)
		}
		return nil
	})
	if !s.replica.IsKvrocks() {
		received, least, unit = offset(s.replica, "second_repl_offset"), 10<<10, "bytes"
	}
	if r.measured("the replica was promoted after %s, without %d acknowledged %s", since(began), written-received, unit); written-received < least {
		r.t.Fatal("that is too little to prove anything")
	}
}

// failOverUnwatched kills the primary, and returns when a program could start on the new one.
func (r *rig) failOverUnwatched(s shard) {
	r.t.Helper()
	r.failOver(s, s.primary.Kill)
	r.await("clients to be told of the new primary", func(ctx context.Context) error {
		_, err := r.backends.Lineage(ctx)
		return err
	})
}

var topologies = map[string]func(*testing.T) (shard, servers.Settings){"sentinel": startSentinel, "cluster": startCluster}

func TestWritesThatAFailoverLosesAreMadeAgain(t *testing.T) {
	t.Parallel()
	for name, topology := range topologies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, settings := topology(t)
			r := start(t, settings)
			r.outrunReplica(s)
			// Frozen is harder than dead: connections stay open, and it wakes as a primary.
			r.failOver(s, s.primary.Freeze)
			r.recovers("the promotion", r.change)
			s.primary.Thaw()
			if s.controlled != nil {
				s.controlled.Rejoin(0, s.primary)
			}
			r.flow()
			r.verify()
		})
	}
}

func TestFailoverWhileTheWorkersAreDownIsNoticedWhenTheyStart(t *testing.T) {
	t.Parallel()
	for name, topology := range topologies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, settings := topology(t)
			r := start(t, settings)
			r.outrunReplica(s)
			// No new record prompts them.
			r.load.stop()
			r.catchUp()
			consumers := []*servers.Program{r.ExposureWorker, r.CapfireWorker, r.PolicyReeval}
			r.stop(consumers...)
			r.failOverUnwatched(s)
			r.confirmLoss()

			began := time.Now()
			for _, p := range consumers {
				p.Start()
			}
			r.awaitCaughtUp()
			r.measured("all was restored %s after the workers started", since(began))
			r.verify()
		})
	}
}

// The entries outlive the index, by which a sweep finds them.
func TestChangeBeforeLostLogsAreRestoredLeavesNoStaleEntry(t *testing.T) {
	t.Parallel()
	s, logs := startSentinel(t)
	r := start(t, logs, ownValkey(t).Settings().ForCapState())
	r.outrunReplica(s)
	r.load.stop()
	r.catchUp()
	r.stop(r.ExposureWorker, r.CapfireWorker)
	r.failOverUnwatched(s)

	r.CapfireWorker.Start()
	r.change()
	changed := time.Now()
	r.await("the sweep to end, or to be seen waiting", func(ctx context.Context) error {
		committed, err := r.backends.Kafka.Committed(ctx, sweeper.topic, sweeper.program)
		if committed[0] < r.length(sweeper.topic) && time.Since(changed) < 3*time.Second {
			return errors.Join(errors.New("it has just begun"), err)
		}
		return nil
	})
	r.ExposureWorker.Start()
	r.verify()
}

func TestReshardingLosesNothing(t *testing.T) {
	t.Parallel()
	skipOnKvrocks(t, "it moves slots in another way, which has its own test")
	cluster := servers.StartValkeyCluster(t, servers.ValkeyOptions{})
	r := start(t, cluster.Settings())
	added := cluster.AddNode()

	// Key by key, as valkey-cli does it: a slot is on two servers for a while.
	// It stays so for a second here, during which a hash and its fence can be apart.
	source := cluster.Nodes[0]
	var slots []string
	for slot := range 1000 {
		slots = append(slots, strconv.Itoa(slot))
	}
	source.BeginMigration(added, slots)
	r.change()
	r.flow()
	r.recovers("1,000 slots began to move key by key", func() { source.FinishMigration(added, slots) })

	// Whole slots at once, as Valkey 9 can. The source is left with none.
	source = cluster.Nodes[1]
	r.change()
	r.recovers("a whole shard began to move", func() { source.MoveSlots(added, 5461, 10921) })
	r.verify()
	if n := r.losses(); n > 0 {
		t.Errorf("it was taken for %v losses", n)
	}
}
