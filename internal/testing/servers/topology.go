package servers

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

const (
	clusterSlots  = 16384
	clusterShards = 3
	// PrimaryName is the name under which Sentinel knows the primary.
	PrimaryName = "capline"
)

// ValkeyCluster is a cluster of three primaries, each with a third of the slots in order.
type ValkeyCluster struct {
	Nodes []*ValkeyServer
	// controller is nil unless the nodes are Kvrocks.
	controller *controller
}

// StartValkeyCluster starts a cluster and waits until every node serves it.
func StartValkeyCluster(t T, options ValkeyOptions) *ValkeyCluster {
	t.Helper()
	if options.Kvrocks {
		return startKvrocksCluster(t, options)
	}
	var cluster ValkeyCluster
	for shard := range clusterShards {
		node := cluster.join(t, options,
			[]string{"CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(shard * clusterSlots / clusterShards), strconv.Itoa((shard+1)*clusterSlots/clusterShards - 1)},
			[]string{"CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(shard + 1)})
		cluster.Nodes = append(cluster.Nodes, node)
	}
	for _, node := range cluster.Nodes {
		node.awaitReply("cluster_state:ok", "CLUSTER", "INFO")
	}
	return &cluster
}

// join starts a node, runs some commands on it, and introduces it to the others.
func (c *ValkeyCluster) join(t T, options ValkeyOptions, commands ...[]string) *ValkeyServer {
	t.Helper()
	bus := Port(FreeAddress(t))
	node := startValkey(t, options, []string{"cluster-enabled yes", "cluster-port " + bus, "cluster-announce-ip 127.0.0.1"})
	for _, command := range commands {
		node.Do(command...)
	}
	for _, other := range c.Nodes {
		other.Do("CLUSTER", "MEET", "127.0.0.1", Port(node.Address), bus)
	}
	return node
}

// Settings returns the settings with which Capline reaches the cluster.
func (c *ValkeyCluster) Settings() Settings {
	return c.Nodes[0].settings(url.Values{"addr": {c.Nodes[1].Address, c.Nodes[2].Address}})
}

// Sentinel is a primary, its replica, and one Sentinel that promotes the replica a
// second after the primary stops answering. The fields name the roles at the start.
type Sentinel struct {
	Primary, Replica, Sentinel *ValkeyServer
}

// StartSentinel starts the three, and waits until a failover could succeed.
func StartSentinel(t T, options ValkeyOptions) *Sentinel {
	t.Helper()
	primary := StartValkey(t, options)
	replica := startValkey(t, options, []string{"replicaof 127.0.0.1 " + Port(primary.Address)})
	replica.awaitReply("master_link_status:up", "INFO", "replication")

	config := []string{
		fmt.Sprintf("sentinel monitor %s 127.0.0.1 %s 1", PrimaryName, Port(primary.Address)),
		"sentinel down-after-milliseconds " + PrimaryName + " 1000",
		"sentinel failover-timeout " + PrimaryName + " 5000",
	}
	own := ValkeyOptions{TLS: options.TLS}
	if options.ACL != "" {
		own.ACL = AllCommands
		config = append(config, "sentinel auth-pass "+PrimaryName+" "+Password)
		if !options.Kvrocks {
			config = append(config, "sentinel auth-user "+PrimaryName+" "+administrator)
		}
	}
	sentinel := startValkey(t, own, config, "--sentinel")
	Await(t, "Sentinel to find the replica", func() error {
		reply := sentinel.Do("SENTINEL", "REPLICAS", PrimaryName)
		replicas, err := reply.ToArray()
		if err != nil || len(replicas) == 0 {
			return fmt.Errorf("it reports %s", reply.String())
		}
		if state, _ := replicas[0].AsStrMap(); state["master-link-status"] != "ok" {
			return fmt.Errorf("it reports %v", state)
		}
		return nil
	})
	return &Sentinel{Primary: primary, Replica: replica, Sentinel: sentinel}
}

// Settings returns the settings with which Capline finds the primary through Sentinel.
func (s *Sentinel) Settings() Settings {
	// The URL's user is the primary's.
	entrance := ValkeyServer{Address: s.Sentinel.Address, options: s.Primary.options}
	settings := entrance.settings(url.Values{"master_set": {PrimaryName}})
	if s.Sentinel.options.ACL != "" {
		settings["CAPLINE_VALKEY_SENTINEL_USERNAME"], settings["CAPLINE_VALKEY_SENTINEL_PASSWORD"] = User, Password
	}
	return settings
}

func (s *ValkeyServer) awaitReply(part string, command ...string) {
	s.t.Helper()
	Await(s.t, s.name+" to report "+part, func() error {
		if reply := s.Do(command...); !strings.Contains(reply.String(), part) {
			return fmt.Errorf("it reports %s", reply.String())
		}
		return nil
	})
}
