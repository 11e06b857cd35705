package servers

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
)

// Info returns one field of the server's INFO.
func (s *ValkeyServer) Info(field string) string {
	s.t.Helper()
	var info string
	// Sentinel closes a server's connections when it promotes it.
	Await(s.t, "the INFO of "+s.name, func() error {
		reply, err := s.try("INFO")
		if err == nil {
			info, err = reply.ToString()
		}
		return err
	})
	_, rest, found := strings.Cut(info, "\n"+field+":")
	if !found {
		s.t.Fatalf("%s has no %s in its INFO", s.name, field)
	}
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

func (s *ValkeyServer) text(command ...string) string {
	s.t.Helper()
	reply := s.Do(command...)
	text, err := reply.ToString()
	check(s.t, err)
	return text
}

func (s *ValkeyServer) id() string { return s.text("CLUSTER", "MYID") }

// AddNode starts a primary that has no slots, and waits until it and the first nodes know each other.
func (c *ValkeyCluster) AddNode() *ValkeyServer {
	t := c.Nodes[0].t
	t.Helper()
	node := c.join(t, c.Nodes[0].options)
	for _, other := range c.Nodes {
		other.awaitReply(node.id(), "CLUSTER", "NODES")
		node.awaitReply(other.id(), "CLUSTER", "NODES")
	}
	node.awaitReply("cluster_state:ok", "CLUSTER", "INFO")
	return node
}

// AddReplica gives a shard a replica, and waits until it could be elected.
func (c *ValkeyCluster) AddReplica(shard int) *ValkeyServer {
	if c.controller != nil {
		return c.controller.addReplica(shard)
	}
	replica, primary := c.AddNode(), c.Nodes[shard].id()
	replica.t.Helper()
	replica.Do("CLUSTER", "REPLICATE", primary)
	replica.awaitReply("master_link_status:up", "INFO", "replication")
	for _, voter := range c.Nodes {
		voter.awaitReply(replica.id(), "CLUSTER", "REPLICAS", primary)
	}
	return replica
}

// BeginMigration marks slots as moving to another node. New keys go there from now on.
func (s *ValkeyServer) BeginMigration(to *ValkeyServer, slots []string) {
	s.t.Helper()
	to.setSlots(slots, "IMPORTING", s.id())
	s.setSlots(slots, "MIGRATING", to.id())
}

// FinishMigration moves the keys of those slots one at a time, and then hands the slots over.
func (s *ValkeyServer) FinishMigration(to *ValkeyServer, slots []string) {
	s.t.Helper()
	do := s.session()
	for _, slot := range slots {
		keys, err := do("CLUSTER", "GETKEYSINSLOT", slot, "100000").AsStrSlice()
		check(s.t, err)
		for _, key := range keys {
			check(s.t, do("MIGRATE", "127.0.0.1", Port(to.Address), key, "0", "30000").Error())
		}
	}
	to.setSlots(slots, "NODE", to.id())
	s.setSlots(slots, "NODE", to.id())
}

// MoveSlots moves a range of slots to another node with Valkey 9's atomic migration.
func (s *ValkeyServer) MoveSlots(to *ValkeyServer, first, last int) {
	s.t.Helper()
	s.Do("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", strconv.Itoa(first), strconv.Itoa(last), "NODE", to.id())
	to.awaitReply("success", "CLUSTER", "GETSLOTMIGRATIONS")
}

func (s *ValkeyServer) setSlots(slots []string, state, node string) {
	s.t.Helper()
	do := s.session()
	for _, slot := range slots {
		if err := do("CLUSTER", "SETSLOT", slot, state, node).Error(); err != nil {
			check(s.t, fmt.Errorf("%s: slot %s: %w", s.name, slot, err))
		}
	}
}

// session runs many commands on this very server, on one connection.
func (s *ValkeyServer) session() func(command ...string) valkey.ValkeyResult {
	s.t.Helper()
	option := s.clientOption()
	option.ForceSingleClient = true
	client := connect(s.t, option)
	return func(command ...string) valkey.ValkeyResult {
		return client.Do(context.Background(), client.B().Arbitrary(command...).Build())
	}
}
