//go:build integration

package backends

import (
	"strings"
	"testing"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// `make test-integration` runs this on plain servers, and again on SASL over TLS and a cluster.
func TestCapStateFollowsTheRuleThroughTrafficChangesErasureAndReplay(t *testing.T) {
	backends := servers.Merge(servers.Kafka(t), servers.Valkey(t))
	stack := testkit.Start(t, backends)
	valkey, ok := stack.LogStore.(*store.Valkey)
	if !ok {
		t.Fatal("the stack is not on Valkey")
	}
	events := testkit.Traffic(4000, 400, 3)
	expectRule := func(stage string) int {
		t.Helper()
		entries := testkit.ExpectRule(t, stack.Backends, events)
		if entries == 0 {
			t.Fatalf("%s, nobody is capped", stage)
		}
		return entries
	}

	testkit.Change(t, stack.Backends, testkit.Limit("campaign:a", 3), testkit.Limit("advertiser:b", 9),
		testkit.Register(0, "campaign:a", "advertiser:b"), testkit.Register(1, "advertiser:b"))
	testkit.Produce(t, stack.Backends, events...)
	before := expectRule("after the traffic")

	testkit.Change(t, stack.Backends, testkit.Limit("campaign:a", 5), testkit.Limit("advertiser:b", 7), testkit.Register(2, "advertiser:b"),
		catalog.Change{Kind: catalog.Erase, Identities: []identity.Key{testkit.Key(0, 0), testkit.Key(1, 1)}})
	if expectRule("after the changes") == before {
		t.Fatal("the changes changed nothing")
	}

	for _, node := range valkey.Client().Nodes() {
		testkit.Check(t, node.Do(t.Context(), node.B().Flushdb().Build()).Error())
	}
	capline := func(args ...string) string {
		return servers.Output(t, servers.Command(t, servers.Merge(servers.Settings(stack.Settings), backends), "capline", args...))
	}
	capline("replay")
	expectRule("after the replay")
	if audit := capline("reeval", "--all", "--dry-run"); !strings.Contains(audit, " 0 entries missing or too short, 0 too long") || strings.Contains(audit, " 0 users") {
		t.Errorf("a scan of every shard reports: %s", audit)
	}
	if report := capline("report", "advertiser:b"); !strings.Contains(report, "pkg-2") {
		t.Errorf("the report lacks a package:\n%s", report)
	}
}
