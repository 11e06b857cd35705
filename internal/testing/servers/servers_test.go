//go:build integration

package servers_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"example.com/capline/internal/testing/servers"
)

func TestKafkaKeepsItsTopicsOverARestart(t *testing.T) {
	kafka := servers.StartKafka(t, servers.KafkaOptions{})
	if _, err := kadm.NewClient(kafka.Client(t)).CreateTopic(t.Context(), 1, 1, nil, "kept"); err != nil {
		t.Fatal(err)
	}
	kafka.Restart()
	if topics, err := kadm.NewClient(kafka.Client(t)).ListTopics(t.Context()); err != nil || !topics.Has("kept") {
		t.Fatalf("topics %v, error %v", topics.Names(), err)
	}
}

func TestEveryShardOfTheClusterHoldsKeys(t *testing.T) {
	cluster := servers.StartValkeyCluster(t, servers.ValkeyOptions{TLS: new(servers.NewCertificates(t)), ACL: servers.AllCommands})
	client := cluster.Nodes[0].Client()
	for i := range 30 {
		if err := client.Do(t.Context(), client.B().Set().Key(fmt.Sprint(i)).Value("1").Build()).Error(); err != nil {
			t.Fatal(err)
		}
	}
	for _, node := range cluster.Nodes {
		reply := node.Do("DBSIZE")
		if keys, _ := reply.AsInt64(); keys == 0 {
			t.Errorf("%s holds no key", node.Address)
		}
	}
}

func TestSentinelPromotesTheReplica(t *testing.T) {
	sentinel := servers.StartSentinel(t, servers.ValkeyOptions{TLS: new(servers.NewCertificates(t)), ACL: servers.AllCommands})
	sentinel.Primary.Kill()
	client := sentinel.Replica.Client()
	servers.Await(t, "the replica to take writes", func() error {
		return client.Do(t.Context(), client.B().Set().Key("k").Value("1").Build()).Error()
	})
}
