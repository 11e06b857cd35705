package doctor

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

// expect fails unless a finding about the subject has the status and holds the text.
func expect(t *testing.T, r *Report, status Status, subject, text string) {
	t.Helper()
	for _, f := range r.Findings {
		if f.Status == status && strings.HasPrefix(f.Subject, subject) && strings.Contains(f.Detail, text) {
			return
		}
	}
	t.Errorf("no %s about %s says %q in %+v", status, subject, text, r.Findings)
}

func TestEachFaultOfATopicComesWithItsRemedy(t *testing.T) {
	broker := kfake.MustCluster(kfake.NumBrokers(3))
	defer broker.Close()
	config := stream.Config{Brokers: broker.ListenAddrs(), Prefix: "p"}
	examine := func() *Report {
		var r Report
		r.Kafka(t.Context(), config, policy.Retention(48*time.Hour))
		return &r
	}
	expect(t, examine(), Failure, "topic p.exposures", "capline topics create")

	cluster := must.Get(kafka.Connect(t.Context(), config, zap.NewNop(), nil))
	defer cluster.Close()
	must.Get(cluster.CreateTopics(t.Context(), kafka.Layout{Partitions: 2}, policy.Retention(48*time.Hour)))
	r := examine()
	expect(t, r, OK, "Kafka", "brokers: 3")
	expect(t, r, OK, "topic p.exposures", "partitions: 2, copies: 3")
	expect(t, r, Warning, "group p.exposure-worker", "start one")

	for topic, setting := range map[string][]kadm.AlterConfig{
		"p.exposures":      {{Name: "retention.ms", Value: new("3600000")}, {Name: "retention.bytes", Value: new("1000")}},
		"p.cap-fires":      {{Name: "cleanup.policy", Value: new("compact")}},
		"p.pixels":         {{Name: "min.insync.replicas", Value: new("1")}},
		"p.policy-changes": {{Name: "retention.ms", Value: new("1000")}},
	} {
		must.Get(cluster.Admin().AlterTopicConfigs(t.Context(), setting, topic))
	}
	r = examine()
	expect(t, r, Warning, "topic p.exposures", "set its retention.ms to 172800000")
	expect(t, r, Warning, "topic p.exposures", "retention.bytes")
	expect(t, r, Failure, "topic p.cap-fires", "cleanup.policy to delete")
	expect(t, r, Warning, "topic p.pixels", "min.insync.replicas to 2")
	expect(t, r, Failure, "topic p.policy-changes", "set it to -1")
}

func TestEachFaultOfAValkeyComesWithItsRemedy(t *testing.T) {
	now := time.Now()
	at := func(offset time.Duration) string { return strconv.FormatInt(now.Add(offset).UnixMicro(), 10) }
	for _, c := range []struct {
		field, value string
		status       Status
		text         string
	}{
		{"server_time_usec", at(2 * time.Second), OK, "the clocks agree"}, // The answer took 3 s.
		{"server_time_usec", at(-5 * time.Second), Warning, "clock is 5s from"},
		{"server_time_usec", at(63 * time.Second), Failure, "clock is 1m0s from"},
		{"valkey_version", "8.1.3", Failure, "Valkey 9 or later"},
		{"valkey_version", "9.1.0", Warning, "upgrade it"},
		{"maxmemory_policy", "volatile-lru", Failure, "set it to noeviction"},
		{"maxmemory", "0", Warning, "no maxmemory"},
		{"used_memory", "90", Warning, "90% full"},
		{"connected_slaves", "0", Warning, "restored from Kafka"},
	} {
		info := map[string]string{"valkey_version": "9.1.1", "maxmemory_policy": "noeviction", "maxmemory": "100", "used_memory": "10", "connected_slaves": "1", "server_time_usec": at(0)}
		info[c.field] = c.value
		var r Report
		examineServer(subject{&r, "Valkey"}, store.Server{Info: info}, nil, now, now.Add(3*time.Second))
		if expect(t, &r, c.status, "Valkey", c.text); len(r.Findings) != 1 {
			t.Errorf("%s %s gives %+v", c.field, c.value, r.Findings)
		}
	}
}

func TestKeysMustBeReadableByTheirOwnerAlone(t *testing.T) {
	path := servers.Secrets(t)["CAPLINE_TMPX_KEYS"]
	var r Report
	r.Keys(path)
	expect(t, &r, OK, "TMPX keys", "tokens of t1")
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	r.Keys(path)
	expect(t, &r, Warning, "TMPX keys", "chmod o-r")
	r.Keys(servers.WriteFile(t, "keys.json", "{}"))
	expect(t, &r, Failure, "TMPX keys", "capline keys generate")
}

func TestKvrocksIsExaminedForItsDiskAndItsSettings(t *testing.T) {
	for _, c := range []struct {
		field, value string
		status       Status
		text         string
	}{
		{"max_db_size", "100", OK, "Kvrocks 2.14.0"},
		{"kvrocks_version", "2.9.0", Failure, "2.14 or later"},
		{"used_disk_size", "900", Warning, "90% full"},
		{"max_db_size", "10", Warning, "80% full"},
		{"use-rsid-psync", "no", Warning, "use-rsid-psync"},
		{"rocksdb.write_options.disable_wal", "yes", Warning, "write-ahead log"},
	} {
		info := map[string]string{"kvrocks_version": "2.14.0", "disk_capacity": "1000", "used_disk_size": "100", "used_db_size": "8", "connected_slaves": "1"}
		info[c.field] = c.value
		var r Report
		examineServer(subject{&r, "Kvrocks"}, store.Server{Info: info}, func(name string) string { return info[name] }, time.Now(), time.Now())
		if expect(t, &r, c.status, "Kvrocks", c.text); len(r.Findings) != 1 {
			t.Errorf("%s %s gives %+v", c.field, c.value, r.Findings)
		}
	}
}
