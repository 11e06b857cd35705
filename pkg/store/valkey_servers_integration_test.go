//go:build integration

package store_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/store"
)

func openCluster(t *testing.T, cluster *servers.ValkeyCluster, nodes int) (valkey *store.Valkey) {
	t.Helper()
	servers.Await(t, "the client to know the nodes", func() (err error) {
		if valkey, err = store.Dial(cluster.Settings()["CAPLINE_VALKEY_URL"], store.Security{}); err != nil {
			return err
		}
		t.Cleanup(valkey.Close)
		if known := len(valkey.Client().Nodes()); known != nodes {
			return fmt.Errorf("it knows %d", known)
		}
		return nil
	})
	return valkey
}

func TestReplicaThatDoesNotAnswerLeavesTheLineageAsItWas(t *testing.T) {
	// Until this timeout, the cluster goes on listing the replica.
	cluster := servers.StartValkeyCluster(t, servers.ValkeyOptions{Config: []string{"cluster-node-timeout 600000"}})
	replica := cluster.AddReplica(0)
	cluster.Nodes[0].Do("PUBLISH", "so that the replica's offset is above zero, and it counts as online", "")
	valkey := openCluster(t, cluster, 4)
	before, err := valkey.Lineage(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, fail := range []func(){replica.Freeze, replica.Kill} {
		fail()
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		after, err := valkey.Lineage(ctx)
		if cancel(); err != nil || after != before {
			t.Errorf("the lineage went from %s to %q: %v", before, after, err)
		}
	}
}

func TestScanFailsRatherThanMissAShardThatIsDown(t *testing.T) {
	cluster := servers.StartValkeyCluster(t, servers.ValkeyOptions{Config: []string{"cluster-node-timeout 1000", "cluster-require-full-coverage no"}})
	cluster.Nodes[2].Kill()
	// The client forgets a node that the cluster has declared failed.
	err := openCluster(t, cluster, 2).Scan(t.Context(), "", func([]string) {})
	if err == nil || !strings.Contains(err.Error(), "5462 slots") {
		t.Errorf("Scan says: %v", err)
	}
}
