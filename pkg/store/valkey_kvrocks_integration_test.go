//go:build integration

package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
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
			return servers.StartSentinel(t, servers.ValkeyOptions{Kvrocks: true, ACL: servers.AllCommands, Config: []string{"lua-strict-key-accessing yes"}}).Settings()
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
			f := fixture{t, logs, time.Now().Add(time.Hour).Unix()}
			for _, test := range []func(fixture){updatesKeepOthersBytes, exactness, racingUpdates, lists, counters, scan, otherTypes, longLists, records, racingBatches, setModes, wideSet, setFences} {
				test(f)
			}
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

// Kvrocks closes the gaps in a list from whichever end is nearer.
func longLists(f fixture) {
	random := rand.New(rand.NewPCG(1, 2))
	var want []string
	for range 100 {
		items := []string{""}
		for range 10 {
			items = append(items, strconv.Itoa(random.IntN(200)))
		}
		gone := strconv.Itoa(random.IntN(200))
		f.check(f.Push(f.Context(), []store.Push{{Name: "long list", Items: items, ExpireAt: f.later}}))
		f.check(f.Remove(f.Context(), []store.Item{{Name: "long list", Value: gone}}))
		want = slices.DeleteFunc(append(want, items...), func(item string) bool { return item == gone })
		if got := must.Get(f.Items(f.Context(), []store.Span{{Name: "long list", End: 9999}}))[0]; !slices.Equal(got, want) {
			f.Fatalf("without %s it holds %q, want %q", gone, got, want)
		}
	}
}

func records(f fixture) {
	s := f.Store.(store.Sharded)
	for _, step := range []struct {
		old, next string
		done      bool
	}{{"", "a", true}, {"", "b", false}, {"a", "b", true}, {"a", "b", true}, {"a", "c", false}} {
		if done := must.Get(s.Swap(f.Context(), []store.Swap{{Name: "record", Old: []byte(step.old), New: []byte(step.next)}})); done != step.done {
			f.Errorf("%+v is done: %t", step, done)
		}
	}
	note := store.Note[struct{ N int }]{In: s, Name: "note", Version: 1}
	f.check(note.Save(f.Context(), struct{ N int }{7}, time.Unix(f.later, 0)))
	saved := must.Get(note.Load(f.Context()))
	if f.check(note.Delete(f.Context())); saved.N != 7 || f.get("note") != "" {
		f.Errorf("the note held %v, and then %q", saved, f.get("note"))
	}
}

// Writers add one byte each to many strings, so a string has each length once.
func racingBatches(f fixture) {
	const writers, rounds = 4, 25
	names := make([]string, 200)
	for i := range names {
		names[i] = fmt.Sprint("batch ", i)
	}
	var group sync.WaitGroup
	var lengths sync.Map
	for writer := range byte(writers) {
		group.Go(func() {
			for range rounds {
				var updates []store.Update
				for i, old := range must.Get(f.Get(f.Context(), names)) {
					updates = append(updates, store.Update{Name: names[i], Rewrite: true, Old: old, New: slices.Concat(old, []byte{writer}), Added: []byte{writer}, ExpireAt: f.later})
				}
				for i, exact := range must.Get(f.Update(f.Context(), updates)) {
					if !exact {
						continue
					}
					if _, taken := lengths.LoadOrStore([2]int{i, len(updates[i].New)}, true); taken {
						f.Errorf("two writers were told that %s held their %d bytes", names[i], len(updates[i].New))
					}
				}
			}
		})
	}
	group.Wait()
	for i, value := range must.Get(f.Get(f.Context(), names)) {
		for writer := range byte(writers) {
			if n := bytes.Count(value, []byte{writer}); n != rounds {
				f.Fatalf("%s has %d of a writer's %d bytes", names[i], n, rounds)
			}
		}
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
