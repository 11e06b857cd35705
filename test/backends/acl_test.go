//go:build integration

package backends

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/testing/servers"
)

// section returns the part of docs/backends.md under a heading.
func section(t *testing.T, heading string) string {
	_, text, found := strings.Cut(servers.ReadFile(t, filepath.Join(servers.Root(t), "docs", "backends.md")), "# "+heading+"\n")
	if !found {
		t.Fatalf("docs/backends.md has no section %q", heading)
	}
	text, _, _ = strings.Cut(text, "\n#")
	return text
}

var quoted = regexp.MustCompile("`([^`]+)`")

// documentedAccounts makes a Kafka account for each row of the documented table, and returns their settings.
func documentedAccounts(t *testing.T, admin *kadm.Client, prefix string) map[string]servers.Settings {
	names := func(cell string) (names []string) {
		for _, match := range quoted.FindAllStringSubmatch(cell, -1) {
			names = append(names, prefix+"."+match[1])
		}
		return names
	}
	accounts := map[string]servers.Settings{}
	for line := range strings.Lines(section(t, "Kafka ACLs")) {
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		cells := strings.Split(line, "|")[1:]
		program := strings.Trim(cells[0], " `")
		user := prefix + "-" + strings.ReplaceAll(program, " ", "-")
		allow := func(acl *kadm.ACLBuilder, pattern kadm.ACLPattern, operations ...kadm.ACLOperation) {
			results, err := admin.CreateACLs(t.Context(), acl.Allow("User:"+user).ResourcePatternType(pattern).Operations(operations...))
			for _, result := range results {
				err = cmp.Or(err, result.Err)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		allow(kadm.NewACLs().Topics(prefix+"."), kadm.ACLPatternPrefixed, kadm.OpDescribe, kadm.OpDescribeConfigs)
		allow(kadm.NewACLs().Groups(prefix+"."), kadm.ACLPatternPrefixed, kadm.OpDescribe)
		for column, operation := range map[int]kadm.ACLOperation{1: kadm.OpRead, 2: kadm.OpWrite, 4: kadm.OpCreate} {
			if topics := names(cells[column]); len(topics) > 0 {
				allow(kadm.NewACLs().Topics(topics...), kadm.ACLPatternLiteral, operation)
			}
		}
		if groups := names(cells[3]); len(groups) > 0 {
			allow(kadm.NewACLs().Groups(groups...), kadm.ACLPatternLiteral, kadm.OpRead)
		}
		made, err := admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: user, Mechanism: kadm.ScramSha512, Iterations: 4096, Password: servers.Password}})
		if err := cmp.Or(err, made.Error()); err != nil {
			t.Fatal(err)
		}
		accounts[program] = servers.Settings{"CAPLINE_KAFKA_USERNAME": user}
	}
	return accounts
}

func TestTheDocumentedRightsAreEnough(t *testing.T) {
	broker := servers.SharedBroker(t)
	kafka, client := broker.SASLSettings(t, "scram-sha-512"), broker.Client(t)
	prefix, admin := kafka["CAPLINE_TOPIC_PREFIX"], kadm.NewClient(client)
	accounts := documentedAccounts(t, admin, prefix)

	rules := regexp.MustCompile(`>PASSWORD (.+)`).FindStringSubmatch(section(t, "Valkey ACL"))[1]
	options := servers.ValkeyOptions{TLS: new(servers.NewCertificates(t)), ACL: rules}
	logs, caps := servers.StartValkeyCluster(t, options), servers.StartSentinel(t, options)
	shared := servers.Merge(servers.Secrets(t), kafka, logs.Settings(), caps.Settings().ForCapState())

	run := func(command string, args ...string) string {
		t.Helper()
		account, ok := accounts["capline "+command]
		if !ok {
			t.Fatalf("the table has no row for capline %s", command)
		}
		return servers.Output(t, servers.Command(t, servers.Merge(shared, account), "capline", append(strings.Fields(command), args...)...))
	}
	start := func(program string) *servers.Program {
		return servers.StartProgram(t, servers.Merge(shared, accounts[program]), program)
	}
	if output, err := servers.Command(t, servers.Merge(shared, accounts["ingest"]), "capline", "topics", "create").CombinedOutput(); err == nil || !strings.Contains(string(output), "AUTHORIZATION_FAILED") {
		t.Fatalf("the broker does not enforce the ACLs: %v: %s", err, output)
	}
	run("topics create", "--partitions=2")
	pipeline := servers.Pipeline{
		Settings: shared, Ingest: start("ingest"), ExposureWorker: start("exposure-worker"), CapfireWorker: start("capfire-worker"),
		PolicyReeval: start("policy-reeval"), IdentityMatch: start("identity-match"),
	}
	pipeline.CapUser(t)

	for _, topic := range []string{"pixels", "exposures", "cap-fires"} {
		if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: prefix + "." + topic, Value: []byte("poison")}).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
	servers.Await(t, "each consumer to set its bad record aside", func() error {
		ends, err := admin.ListEndOffsets(t.Context(), prefix+".dead-letters")
		if end, _ := ends.Lookup(prefix+".dead-letters", 0); err == nil && end.Offset != 3 {
			return fmt.Errorf("%d dead letters", end.Offset)
		}
		return err
	})
	run("dead-letters", "redrive")
	run("import", servers.WriteFile(t, "plays.csv", fmt.Sprintf("time,seller,pkg,tmpx,imp_id\n%d,seller.example,pkg-1,,play-1\n", time.Now().Unix())))
	run("replay")
	if report := run("doctor"); strings.Count(report, "members: 1") != 4 || !strings.Contains(report, caps.Primary.Address) {
		t.Errorf("the doctor misses a group or the server of cap state:\n%s", report)
	}

	// Each server holds only what is its own.
	if reply := caps.Primary.Do("KEYS", "user:*"); strings.Contains(reply.String(), "user:") {
		t.Errorf("the server of cap state holds logs: %s", reply.String())
	}
	var names strings.Builder
	for _, node := range logs.Nodes {
		reply := node.Do("KEYS", "*")
		names.WriteString(reply.String())
	}
	if !strings.Contains(names.String(), "user:exposures:") || strings.Contains(names.String(), "fcap:") {
		t.Errorf("the cluster of the logs holds %s", &names)
	}
}
