//go:build integration

package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/capline/internal/testing/servers"
)

// startService forwards each new connection to the server that target then names, and leaves open ones alone.
func startService(t *testing.T, target *atomic.Pointer[servers.ValkeyServer]) servers.Settings {
	t.Helper()
	listener, err := net.Listen("tcp", servers.FreeAddress(t))
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // Either side may hang up.
		to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", target.Load().Address)
			if err != nil {
				client.Close()
				continue
			}
			go forward(server, client)
			go forward(client, server)
		}
	}()
	return servers.Settings{"CAPLINE_VALKEY_URL": "valkey://" + listener.Addr().String()}
}

func TestFailoverBehindOneAddressMovesEveryProgram(t *testing.T) {
	t.Parallel()
	old, next := ownLogs(t), ownLogs(t)
	next.Do("REPLICAOF", "127.0.0.1", servers.Port(old.Address))
	var target atomic.Pointer[servers.ValkeyServer]
	target.Store(old)
	settings := startService(t, &target)
	if old.IsKvrocks() { // So that it holds cap state too.
		settings = servers.Merge(settings, byLabel)
	}
	r := start(t, settings)
	r.await("the replica to be in step", func(context.Context) error {
		if status := next.Info("master_link_status"); status != "up" {
			return errors.New("its link is " + status)
		}
		return nil
	})

	// The old primary never reaches the new one, so whoever goes on reading it reads the past.
	old.Do("REPLICAOF", "127.0.0.1", servers.Port(servers.FreeAddress(t)))
	next.Do("REPLICAOF", "NO", "ONE")
	r.change()
	r.await("identity-match to stop answering from the replica", func(context.Context) error {
		// It fails, or withholds the package once it has given up on the store.
		if eligible, err := r.eligible("anyone", market(0).ref("a")); err == nil && eligible {
			return errors.New("it offers the package")
		}
		return nil
	})
	r.recovers("the address moved", func() { target.Store(next) })

	if !r.load.send("after", market(0).ref("c"), "newcomer") {
		t.Fatal("a pixel was refused")
	}
	r.await("identity-match to see a cap that only the new primary has", func(context.Context) error {
		if eligible, err := r.eligible("newcomer", market(0).ref("c")); eligible || err != nil {
			return errors.Join(errors.New("the user is not held back"), err)
		}
		return nil
	})
	r.verify()
}

// maxRecovery is the promise for how soon work goes on after Kafka has moved its leaders.
const maxRecovery = 5 * time.Second

// Not parallel: three brokers take both cores while they start, and the promise is one of time.
func TestFrozenBrokerOfThreeHoldsNothingUpOnceItsLeadersMove(t *testing.T) {
	nodes := servers.StartKafkaCluster(t)
	var addresses []string
	for _, node := range nodes {
		addresses = append(addresses, node.Plain)
	}
	r := startOn(t, servers.Settings{"CAPLINE_KAFKA_BROKERS": strings.Join(addresses, ",")}, ownLogs(t).Settings())
	// The offsets topic has one partition, so this broker coordinates every group. It also leads a third of each topic.
	group := r.backends.Kafka.Group(worker.program)
	coordinator := r.backends.Kafka.Admin().FindGroupCoordinators(t.Context(), group)[group]
	check(t, coordinator.Err)
	frozen, witness := nodes[coordinator.NodeID-1], nodes[coordinator.NodeID%3]
	client := witness.Client(t)
	_, err := kadm.NewClient(client).BrokerMetadata(t.Context())
	check(t, err)

	frozen.Freeze()
	began := time.Now()
	r.await("Kafka to drop broker "+strconv.Itoa(int(coordinator.NodeID)), func(ctx context.Context) error {
		request := kmsg.NewPtrMetadataRequest()
		request.Topics = []kmsg.MetadataRequestTopic{}
		metadata, err := request.RequestWith(ctx, client.SeedBrokers()[0])
		if err == nil && slices.ContainsFunc(metadata.Brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == coordinator.NodeID }) {
			err = errors.New("it is listed")
		}
		return err
	})
	moved := time.Now()
	r.measured("the leaders moved after %s", since(began))

	// These spread over every partition. Each is sent until it is acknowledged.
	for n := range 10 * partitions {
		r.await("a pixel to be acknowledged", func(context.Context) error {
			if !r.load.send(fmt.Sprint("moved-", n), market(0).ref("c"), fmt.Sprint("moved-", n)) {
				return errors.New("it was refused")
			}
			return nil
		})
	}
	acknowledged := since(moved)
	r.awaitHandled(worker, writer)
	r.measured("every partition took pixels %s after that, and the workers had caught up after %s", acknowledged, since(moved))
	if time.Since(moved) > maxRecovery {
		t.Errorf("that is over %s", maxRecovery)
	}
	r.recovers("a change", r.change)
	r.recovers("the broker woke", frozen.Thaw)
	r.verify()
}
