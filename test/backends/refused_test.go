//go:build integration

package backends

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/tmpx"
)

func TestAMissingOptionalRightIsNamedAndStopsNoCounting(t *testing.T) {
	broker := servers.SharedBroker(t)
	kafka, client := broker.SASLSettings(t, "scram-sha-512"), broker.Client(t)
	prefix, admin := kafka["CAPLINE_TOPIC_PREFIX"], kadm.NewClient(client)
	accounts := documentedAccounts(t, admin, prefix)
	for program, topic := range map[string]string{"ingest": "policy-changes", "capline import": "policy-changes", "capline replay": "dead-letters"} {
		must.Get(admin.CreateACLs(t.Context(), kadm.NewACLs().Topics(prefix+"."+topic).ResourcePatternType(kadm.ACLPatternLiteral).
			Deny("User:"+accounts[program]["CAPLINE_KAFKA_USERNAME"]).Operations(kadm.OpRead)))
	}
	shared := servers.Merge(servers.Secrets(t), kafka, servers.StartValkey(t, servers.ValkeyOptions{}).Settings())
	expect := func(want, command string, args ...string) {
		t.Helper()
		servers.Await(t, fmt.Sprintf("capline %s to say %q", command, want), func() error {
			output, _ := servers.Command(t, servers.Merge(shared, accounts["capline "+command]), "capline", append(strings.Fields(command), args...)...).CombinedOutput()
			if !strings.Contains(string(output), want) {
				return fmt.Errorf("it says: %s", output)
			}
			return nil
		})
	}
	expect("exposures", "topics create", "--partitions=1")
	start := func(program string) *servers.Program {
		return servers.StartProgram(t, servers.Merge(shared, accounts[program]), program)
	}
	pipeline := servers.Pipeline{
		Settings: shared, Ingest: start("ingest"), ExposureWorker: start("exposure-worker"), CapfireWorker: start("capfire-worker"),
		PolicyReeval: start("policy-reeval"), IdentityMatch: start("identity-match"),
	}
	pipeline.CapUser(t)

	key, user := must.Get(tmpx.ReadKeyFile(shared["CAPLINE_TMPX_KEYS"])).Keys()[0], must.Get(identity.ParseToken("rampid:abc"))
	rows := "time,seller,pkg,tmpx\n"
	for _, age := range []time.Duration{0, 48 * time.Hour} {
		rows += fmt.Sprintf("%d,seller.example,pkg-1,%s\n", time.Now().Unix(), must.Get(key.Seal(tmpx.NewPlaintext(time.Now().Add(-age), "US", user))))
	}
	file := servers.WriteFile(t, "plays.csv", rows)
	expect("refused 1 of 2 rows", "import", file)
	expect("lacks Read on the policy-changes topic", "import", file)

	must.Get(0, client.ProduceSync(t.Context(), &kgo.Record{Topic: prefix + ".dead-letters"}).FirstErr())
	expect("may not read the dead letters", "replay")
}
