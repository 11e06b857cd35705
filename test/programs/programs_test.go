//go:build integration

package programs

import (
	"net/http"
	"strings"
	"testing"

	"example.com/capline/internal/service/all"
	"example.com/capline/internal/testing/servers"
)

func TestEveryProgramExplainsItselfServesItsProbesAndStopsCleanly(t *testing.T) {
	pipeline := servers.StartPipeline(t, servers.Kafka(t), servers.Valkey(t))
	pipeline.CapUser(t)
	for _, service := range all.Commands() {
		if help := servers.Output(t, servers.Command(t, nil, service.Name, "--help")); !strings.Contains(help, "$CAPLINE_KAFKA_BROKERS") {
			t.Errorf("the help of %s is:\n%s", service.Name, help)
		}
		if version := servers.Output(t, servers.Command(t, nil, service.Name, "--version")); !strings.HasPrefix(version, service.Name+" ") {
			t.Errorf("the version of %s is %q", service.Name, version)
		}
	}
	for _, p := range []*servers.Program{pipeline.Ingest, pipeline.ExposureWorker, pipeline.CapfireWorker, pipeline.PolicyReeval, pipeline.IdentityMatch} {
		for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
			if err := servers.Probe(http.DefaultClient, p.OpsURL+path); err != nil {
				t.Error(err)
			}
		}
		if status := p.Stop(); status != 0 {
			t.Errorf("exit status %d after SIGTERM:\n%s", status, p.Log())
		}
		for _, secret := range []string{"CAPLINE_PIXEL_SECRET", "CAPLINE_ADMIN_TOKEN", "CAPLINE_MATCH_TOKEN"} {
			if strings.Contains(p.Log(), pipeline.Settings[secret]) {
				t.Errorf("a log holds %s", secret)
			}
		}
	}
}

func TestAWrongSettingStopsAProgramAndIsNamed(t *testing.T) {
	pipeline := servers.StartPipeline(t, servers.PlainKafka(t), servers.StartValkey(t, servers.ValkeyOptions{}).Settings())
	servers.Output(t, servers.Command(t, pipeline.Settings, "capline", "policy", "put", "campaign:1", "--max", "1", "--window", "30d"))
	evicting := servers.StartValkey(t, servers.ValkeyOptions{Config: []string{"maxmemory-policy allkeys-lru"}})
	const password = "do-not-print-me"
	for _, c := range []struct{ program, variable, value, cause string }{
		{"ingest", "CAPLINE_KAFKA_BROKERS", "", "not set"},
		{"ingest", "CAPLINE_KAFKA_BROKERS", "kafka://127.0.0.1:9092", "host:port"},
		{"ingest", "CAPLINE_PIXEL_SECRET", "", "CAPLINE_ALLOW_UNSIGNED_PIXELS"},
		{"ingest", "CAPLINE_TMPX_KEYS", t.TempDir() + "/absent.json", "no such file"},
		{"ingest", "CAPLINE_LISTEN", pipeline.Ingest.URL[len("http://"):], "in use"},
		{"exposure-worker", "CAPLINE_TOPIC_PREFIX", "absent", "capline topics create"},
		{"exposure-worker", "CAPLINE_RETENTION", "soon", "not a retention"},
		{"exposure-worker", "CAPLINE_RETENTION", "7d", "policy campaign:1"},
		{"exposure-worker", "CAPLINE_VALKEY_URL", "http://user:" + password + "@127.0.0.1", "valkey://"},
		{"exposure-worker", "CAPLINE_VALKEY_URL", "valkey://" + servers.FreeAddress(t), "refused"},
		{"capfire-worker", "CAPLINE_CAP_VALKEY_URL", evicting.Settings()["CAPLINE_VALKEY_URL"], "noeviction"},
		{"capfire-worker", "CAPLINE_OPS_LISTEN", "9090", "address"},
		{"policy-reeval", "CAPLINE_ADMIN_TOKEN", "", ""},
		{"ingest", "CAPLINE_PIXEL_SECRET", "x", "fewer than 16"},
		{"ingest", "CAPLINE_EXTRA_PIXEL_SECRETS", "long-enough-to-pass,x", "fewer than 16"},
		{"policy-reeval", "CAPLINE_PIXEL_SECRET", "x", "fewer than 16"},
		{"policy-reeval", "CAPLINE_ADMIN_TOKEN", "x", "fewer than 16"},
		{"policy-reeval", "CAPLINE_EXTRA_ADMIN_TOKENS", "long-enough-to-pass,x", "fewer than 16"},
		{"identity-match", "CAPLINE_MATCH_TOKEN", "x", "fewer than 16"},
		{"identity-match", "CAPLINE_EXTRA_MATCH_TOKENS", "long-enough-to-pass,x", "fewer than 16"},
		{"policy-reeval", "CAPLINE_SWEEP_RATE", "-1", "0 or more"},
		{"identity-match", "CAPLINE_MATCH_TOKEN", "", ""},
	} {
		addresses := servers.Settings{"CAPLINE_LISTEN": servers.FreeAddress(t), "CAPLINE_OPS_LISTEN": servers.FreeAddress(t)}
		out, err := servers.Command(t, servers.Merge(pipeline.Settings, addresses, servers.Settings{c.variable: c.value}), c.program).CombinedOutput()
		if text := string(out); err == nil || !strings.Contains(text, c.variable) || !strings.Contains(text, c.cause) || strings.Contains(text, password) {
			t.Errorf("%s with %s=%s ended with %v:\n%s", c.program, c.variable, c.value, err, text)
		}
	}
}
