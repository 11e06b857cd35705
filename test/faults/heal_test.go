//go:build integration

package faults

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/stream"
)

// losses counts those that the first exposure worker has noticed since it started.
func (r *rig) losses() float64 { return r.metric(r.ExposureWorker, "capline_restore_losses_total") }

// heals waits until a loss is noticed, and then until all is as before. The load must have stopped.
func (r *rig) heals(what string, lose func()) {
	r.t.Helper()
	began := time.Now()
	r.awaitCount("losses", r.losses()+1, func() float64 {
		if lose != nil {
			lose()
			lose = nil
		}
		return r.losses()
	})
	noticed := since(began)
	r.awaitCaughtUp()
	r.measured("%s: noticed in %s, restored in %s", what, noticed, since(began))
}

func (r *rig) quiet() {
	r.load.stop()
	r.awaitCaughtUp()
}

func TestEachStoreThatIsEmptiedIsRestoredWithoutTraffic(t *testing.T) {
	t.Parallel()
	logs, caps := ownLogs(t), ownValkey(t)
	r := start(t, logs.Settings(), caps.Settings().ForCapState())
	r.quiet()
	if n := r.losses(); n > 0 {
		t.Errorf("a first start was taken for %v losses", n)
	}
	counted := r.metric(r.ExposureWorker, "capline_exposure_worker_events_total")
	r.heals("cap state flushed", func() { caps.Do("FLUSHALL") })
	r.heals("the logs restarted empty", logs.Wipe)
	r.heals("a second loss during a restore", func() {
		logs.Do("FLUSHALL")
		r.awaitMore("losses", 1, r.losses)
		caps.Do("FLUSHALL")
		logs.Do("FLUSHALL")
	})
	if now := r.metric(r.ExposureWorker, "capline_exposure_worker_events_total"); now != counted {
		t.Errorf("restores show as %v live events", now-counted)
	}
	r.verify()
}

func TestOldSnapshotIsBroughtUpToDateAndIsNotVouchedForMeanwhile(t *testing.T) {
	t.Parallel()
	skipOnKvrocks(t, "it has no snapshots, and another test gives it old files")
	valkey := ownValkey(t)
	r := start(t, valkey.Settings())
	const erased = "someone who is erased later"
	_, keys := identitiesOf(erased)
	r.load.send("erased", market(0).ref("c"), erased)
	r.catchUp()
	traces := func() int64 {
		reply := valkey.Do("EXISTS", "user:exposures:"+keys[0].String(), "fcap:"+keys[0].String())
		n, err := reply.AsInt64()
		check(t, err)
		return n
	}
	if traces() != 2 {
		t.Fatal("the user has no log or no cap to bring back")
	}
	valkey.Do("SAVE")
	_, err := r.backends.Catalog.Append(t.Context(), catalog.Change{Kind: catalog.Erase, Identities: keys})
	check(t, err)
	r.change()
	r.flow()
	r.quiet()
	r.stop(r.ExposureWorker)
	valkey.Kill()
	valkey.Start()
	r.await("identity-match to withhold", func(context.Context) error {
		eligible, err := r.eligible("a stranger", market(0).ref("c"))
		if err == nil && eligible {
			err = errors.New("the package is offered")
		}
		return err
	})
	r.ExposureWorker.Start()
	r.verify()
	if traces() > 0 {
		t.Error("the erased user is back")
	}
	if eligible, err := r.eligible("a stranger", market(0).ref("c")); !eligible {
		t.Errorf("the package is still withheld: %v", err)
	}
}

func TestOneShardThatIsEmptiedIsRestored(t *testing.T) {
	t.Parallel()
	cluster := servers.StartValkeyCluster(t, logOptions(t))
	r := start(t, cluster.Settings())
	r.quiet()
	r.heals("one shard flushed", func() { cluster.Nodes[1].Do("FLUSHALL") })
	r.verify()
}

func TestEvictionsCountAsALoss(t *testing.T) {
	t.Parallel()
	skipOnKvrocks(t, "it never evicts")
	valkey := ownValkey(t)
	r := start(t, valkey.Settings())
	r.quiet()
	valkey.Do("CONFIG", "SET", "maxmemory-policy", "volatile-random")
	r.awaitMetric(r.ExposureWorker, "capline_valkey_may_evict", 1)
	r.heals("evictions", func() {
		valkey.Do("CONFIG", "SET", "maxmemory", "1")
		valkey.Do("CONFIG", "SET", "maxmemory", "0", "maxmemory-policy", "noeviction")
	})
	r.verify()
}

func TestFiresThatExpireUnreadAreCountedAndMadeAgain(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	r.stop(r.CapfireWorker)
	r.flow()
	r.load.stop()
	r.awaitHandled(worker)
	kafka := r.backends.Kafka
	ranges, err := kafka.Ranges(t.Context(), stream.CapFires)
	check(t, err)
	committed, err := kafka.Committed(t.Context(), writer.topic, writer.program)
	check(t, err)
	var ends kadm.Offsets
	var unread int64
	for partition, all := range ranges {
		ends.AddOffset(kafka.Name(stream.CapFires), partition, all.End, -1)
		unread += all.End - committed[partition]
	}
	_, err = kafka.Admin().DeleteRecords(t.Context(), ends)
	check(t, err)
	r.heals("cap fires expired", r.CapfireWorker.Start)
	r.awaitMetric(r.CapfireWorker, "capline_consumer_expired_total", float64(unread))
	r.verify()
}

func TestRetentionChangesOnlyWhenEveryProgramHasTheNewOne(t *testing.T) {
	t.Parallel()
	valkey := ownLogs(t)
	r := start(t, valkey.Settings())
	r.quiet()
	r.heals("a flush", func() { valkey.Do("FLUSHALL") })
	longer := servers.Settings{"CAPLINE_RETENTION": "70d"}
	r.stop(r.ExposureWorker)
	r.ExposureWorker = r.another(worker.program, longer)
	r.awaitMetric(r.ExposureWorker, "capline_settings_differ", 1)
	r.stop(r.CapfireWorker, r.PolicyReeval)
	r.CapfireWorker, r.PolicyReeval = r.another(writer.program, longer), r.another(sweeper.program, longer)
	for _, pattern := range []string{"user:exposures:*", "index:*"} {
		listed := valkey.Do("KEYS", pattern)
		names, err := listed.AsStrSlice()
		check(t, err)
		r.await(pattern+" to last longer", func(context.Context) error {
			for _, name := range names {
				reply := valkey.Do("TTL", name)
				if ttl, _ := reply.AsInt64(); ttl < 69*24*3600 {
					return fmt.Errorf("%s has %d s", name, ttl)
				}
			}
			return nil
		})
	}
}

func TestSecondTopicPrefixOnOneValkeyIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, ownLogs(t).Settings())
	other := servers.Merge(r.Settings, servers.PlainKafka(t))
	servers.Output(t, servers.Command(t, other, "capline", "topics", "create"))
	out, err := servers.Command(t, other, "capline", "replay").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "belongs to the deployment") {
		t.Errorf("it said %s: %v", out, err)
	}
}
