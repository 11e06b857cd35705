//go:build integration

package store_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/store"
)

func openLogs(t *testing.T, settings servers.Settings) *store.Valkey {
	t.Helper()
	logs, err := servers.Parse[backends.Stores](t, settings, servers.Settings{"CAPLINE_CAP_LAYOUT": "labels"}).OpenLogs(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(logs.Close)
	return logs
}

func TestKvrocksKeepsTheContract(t *testing.T) {
	for shape, start := range map[string]func(t *testing.T) servers.Settings{
		"standalone, over TLS": func(t *testing.T) servers.Settings {
			return servers.StartValkey(t, servers.ValkeyOptions{Kvrocks: true, TLS: new(servers.NewCertificates(t))}).Settings()
		},
		"with Sentinel, a password, and scripts that lock only their keys": func(t *testing.T) servers.Settings {
			s := servers.StartSentinel(t, servers.ValkeyOptions{Kvrocks: true, ACL: servers.AllCommands, Config: []string{"lua-strict-key-accessing yes"}})
			// On a busy machine, one second would bring a failover that nobody asked for.
			s.Sentinel.Do("SENTINEL", "SET", servers.PrimaryName, "down-after-milliseconds", "600000")
			return s.Settings()
		},
		"a cluster with a replica": func(t *testing.T) servers.Settings {
			cluster := servers.StartValkeyCluster(t, servers.ValkeyOptions{Kvrocks: true})
			cluster.AddReplica(0)
			return cluster.Settings()
		},
	} {
		t.Run(shape, func(t *testing.T) {
			t.Parallel()
			logs := openLogs(t, start(t))
			metrics := prometheus.NewRegistry()
			metrics.MustRegister(logs.Collector("logs"))
			if first := must.Get(metrics.Gather())[0]; first.GetName() != "capline_valkey_disk_limit_bytes" || first.Metric[0].Gauge.GetValue() == 0 {
				t.Errorf("the metrics do not tell of its disk: %v", first)
			}
			testContract(t, logs)
			otherTypes(fixture{t, logs, time.Now().Add(time.Hour).Unix()})
			testStoredSets(t, logs)
		})
	}
}

func TestKvrocksIsRefusedForCapStateByPackage(t *testing.T) {
	kvrocks, valkey := servers.StartValkey(t, servers.ValkeyOptions{Kvrocks: true}).Settings(), servers.StartValkey(t, servers.ValkeyOptions{}).Settings()
	for _, settings := range []servers.Settings{kvrocks, servers.Merge(kvrocks, servers.Settings{"CAPLINE_CAP_LAYOUT": "both"}), servers.Merge(valkey, kvrocks.ForCapState())} {
		if _, err := servers.Parse[backends.Stores](t, settings).OpenCaps(t.Context()); !errors.Is(err, store.ErrNoExpiringFields) {
			t.Errorf("%v gives %v", settings, err)
		}
	}
	must.Get(servers.Parse[backends.Stores](t, kvrocks, valkey.ForCapState()).OpenLogs(t.Context())).Close()
}

func otherTypes(f fixture) {
	f.check(f.Push(f.Context(), []store.Push{{Name: "a list", Items: []string{"x"}, ExpireAt: f.later}}))
	names := append(slices.Repeat([]string{"absent"}, 500), "a list")
	if got := must.Get(f.Get(f.Context(), names)); got[0] != nil || !bytes.Equal(got[500], store.NotAString) {
		f.Errorf("Get gives %q and %q", got[0], got[500])
	}
}

func TestKvrocksKeepsWhatItAcknowledgedOverAKillAndTellsOfTheRestart(t *testing.T) {
	server := servers.StartValkey(t, servers.ValkeyOptions{Kvrocks: true})
	logs := openLogs(t, server.Settings())
	f := fixture{t, logs, time.Now().Add(time.Hour).Unix()}
	lineage, shards := must.Get(logs.Lineage(t.Context())), must.Get(logs.Shards(t.Context()))
	f.check(f.update([]store.Update{{Name: "swapped", Rewrite: true, New: []byte("x"), ExpireAt: f.later}, {Name: "appended", Added: []byte("y"), ExpireAt: f.later}}))
	f.check(f.Push(t.Context(), []store.Push{{Name: "list", Items: []string{"x"}, ExpireAt: f.later}}))
	if again := must.Get(logs.Lineage(t.Context())); again != lineage {
		t.Error("the lineage has changed without a restart")
	}
	server.Restart()
	logs = openLogs(t, server.Settings())
	if f.Store = logs; f.get("swapped")+f.get("appended") != "xy" {
		t.Error("a write is lost")
	}
	if must.Get(logs.Lineage(t.Context())) == lineage || must.Get(logs.Shards(t.Context()))[0].ID == shards[0].ID {
		t.Error("the restart does not show")
	}
	for _, name := range []string{"swapped", "appended", "list"} {
		if reply := server.Do("EXPIRETIME", name); must.Get(reply.AsInt64()) != f.later {
			t.Errorf("%s expires at %s", name, reply.String())
		}
	}
}
