package servers

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// LogsInKvrocks reports whether CAPLINE_TEST_LOGS asks the fault suite to keep its logs in Kvrocks.
func LogsInKvrocks(t T) bool {
	t.Helper()
	logs := os.Getenv("CAPLINE_TEST_LOGS")
	if logs != "" && logs != "kvrocks" {
		t.Fatalf("CAPLINE_TEST_LOGS is %q; it must be empty or \"kvrocks\"", logs)
	}
	return logs == "kvrocks"
}

func (o ValkeyOptions) kvrocksConfig(t T) []string {
	t.Helper()
	// RocksDB reserves a write buffer's worth of disk for each write-ahead log.
	config := []string{"log-dir stdout", "workers 4", "use-rsid-psync yes", "rocksdb.write_buffer_size 16"}
	if o.TLS != nil { // Its plain port cannot be closed.
		config = append(config, "port "+Port(FreeAddress(t)))
	}
	if o.ACL != "" {
		config = append(config, "requirepass "+Password, "masterauth "+Password)
	}
	return config
}

// IsKvrocks reports whether the server is a Kvrocks.
func (s *ValkeyServer) IsKvrocks() bool { return s.options.Kvrocks }

// Wipe kills the server, and starts it again without its files.
func (s *ValkeyServer) Wipe() {
	s.t.Helper()
	s.Kill()
	check(s.t, os.RemoveAll(s.Dir))
	check(s.t, os.Mkdir(s.Dir, 0o700))
	s.Start()
}

// controller does what Kvrocks's own does. The nodes do not talk to each other: it tells each one the whole cluster.
type controller struct {
	t       T
	options ValkeyOptions
	version int
	// shards has each shard's primary, and then its replicas.
	shards [clusterShards][]*ValkeyServer
}

func startKvrocksCluster(t T, options ValkeyOptions) *ValkeyCluster {
	t.Helper()
	cluster := &ValkeyCluster{controller: &controller{t: t, options: options}}
	for shard := range clusterShards {
		cluster.Nodes = append(cluster.Nodes, cluster.controller.add(shard))
	}
	cluster.controller.announce()
	return cluster
}

func (c *controller) add(shard int) *ValkeyServer {
	node := startValkey(c.t, c.options, []string{"cluster-enabled yes"})
	node.Do("CLUSTERX", "SETNODEID", nodeID(node))
	c.shards[shard] = append(c.shards[shard], node)
	return node
}

func nodeID(node *ValkeyServer) string { return fmt.Sprintf("%040s", Port(node.Address)) }

func (c *controller) addReplica(shard int) *ValkeyServer {
	replica := c.add(shard)
	c.announce()
	replica.awaitReply("master_link_status:up", "INFO", "replication")
	return replica
}

func (c *controller) announce() {
	var lines []string
	for shard, nodes := range c.shards {
		role := fmt.Sprintf("master - %d-%d", shard*clusterSlots/clusterShards, (shard+1)*clusterSlots/clusterShards-1)
		for _, node := range nodes {
			lines = append(lines, fmt.Sprint(nodeID(node), " 127.0.0.1 ", Port(node.Address), " ", role))
			role = "slave " + nodeID(nodes[0])
		}
	}
	c.version++
	for _, node := range slices.Concat(c.shards[:]...) {
		node.Do("CLUSTERX", "SETNODES", strings.Join(lines, "\n"), strconv.Itoa(c.version))
	}
}

// Promote gives a shard of a Kvrocks cluster to its replica, and leaves the old primary out.
func (c *ValkeyCluster) Promote(shard int) {
	c.controller.shards[shard] = c.controller.shards[shard][1:]
	c.controller.announce()
}

// Rejoin makes a node that was left out of a Kvrocks cluster a shard's replica.
func (c *ValkeyCluster) Rejoin(shard int, node *ValkeyServer) {
	c.controller.shards[shard] = append(c.controller.shards[shard], node)
	c.controller.announce()
}

// MoveKvrocksSlots moves a range of slots, such as 0-99, between two shards. It must be the cluster's last change.
func (c *ValkeyCluster) MoveKvrocksSlots(from, to int, slots string) {
	source, target := c.controller.shards[from][0], nodeID(c.controller.shards[to][0])
	source.Do("CLUSTERX", "MIGRATE", slots, target)
	source.awaitReply("migrating_state: success", "CLUSTER", "INFO")
	c.controller.version++
	for _, node := range slices.Concat(c.controller.shards[:]...) {
		node.Do("CLUSTERX", "SETSLOT", slots, "NODE", target, strconv.Itoa(c.controller.version))
	}
}
