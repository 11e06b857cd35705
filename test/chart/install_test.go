//go:build integration

package chart

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/capline/internal/testing/servers"
)

// securedValues starts secured back ends, makes the Secrets that ci/full-values.yaml names,
// and returns the values that point the chart at them.
func securedValues(t *testing.T, k *kubernetes, secrets servers.Settings) string {
	broker, certificates := servers.SharedBroker(t), servers.NewCertificates(t)
	options := servers.ValkeyOptions{TLS: &certificates, ACL: servers.AllCommands}
	logs, caps := servers.StartValkey(t, options), servers.StartValkey(t, options)
	k.createTLSSecret("kafka-tls", broker.Certificates)
	k.createTLSSecret("valkey-tls", certificates)
	k.createTLSSecret("cap-valkey-tls", certificates)
	for _, name := range []string{"kafka-account", "valkey-account", "cap-valkey-account"} {
		k.createSecret(name, map[string]string{"username": servers.User, "password": servers.Password})
	}
	k.createSecret("capline", map[string]string{
		"tmpx-keys.json":        servers.ReadFile(t, secrets["CAPLINE_TMPX_KEYS"]),
		"tmpx-public-keys.json": servers.Output(t, servers.Command(t, secrets, "capline", "keys", "public")),
		"pixel-secret":          secrets["CAPLINE_PIXEL_SECRET"],
		"admin-token":           secrets["CAPLINE_ADMIN_TOKEN"],
		"match-token":           secrets["CAPLINE_MATCH_TOKEN"],
	})
	return servers.WriteFile(t, "values.yaml", fmt.Sprintf(`
kafka: {brokers: [%q], topicPrefix: %q}
valkey: {url: %q}
capValkey: {url: %q}
topics: {partitions: 2}
policyReeval: {replicas: 1, pixelTools: true}
identityMatch: {replicas: 1}
replay: {enabled: false}
`, broker.SASL, broker.Settings(t)["CAPLINE_TOPIC_PREFIX"], logs.Settings()["CAPLINE_VALKEY_URL"], caps.Settings()["CAPLINE_VALKEY_URL"]))
}

func TestTheChartInstallsCapsAUserUpgradesAndUninstalls(t *testing.T) {
	k := startKubernetes(t)
	privileged := servers.Object{"metadata": servers.Object{"name": "plain"}, "spec": servers.Object{"containers": []servers.Object{{"name": "c", "image": "i"}}}}
	if err := k.api.Call(http.MethodPost, coreAPI+"/pods", privileged, nil); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		t.Fatalf("the namespace does not enforce the restricted level: %v", err)
	}
	k.acceptKind("keda.sh", "v1alpha1", "ScaledObject")
	k.acceptKind("monitoring.coreos.com", "v1", "ServiceMonitor")
	k.acceptKind("monitoring.coreos.com", "v1", "PrometheusRule")

	secrets, node := servers.Secrets(t), newKubelet(k)
	chart := []string{release, chartPath(t), "--values", chartPath(t, "ci", "full-values.yaml"), "--values", securedValues(t, k, secrets), "--wait=legacy"}
	node.runHelm(append([]string{"install"}, chart...)...)
	node.awaitServices(5)
	node.pipeline(secrets).CapUser(t)
	node.runHelm("test", release)
	if node.jobs["doctor"] == "" {
		t.Error("helm test did not run the doctor")
	}

	// A changed Secret restarts its reader, a changed setting its service, and nothing else restarts.
	before := maps.Clone(node.services)
	secrets["CAPLINE_PIXEL_SECRET"] = rand.Text() + rand.Text()
	k.call(http.MethodPatch, coreAPI+"/secrets/capline", servers.Object{"stringData": servers.Object{"pixel-secret": secrets["CAPLINE_PIXEL_SECRET"]}}, nil)
	node.runHelm(append([]string{"upgrade", "--set", "capfireWorker.settings.CAPLINE_LOG_LEVEL=warn", "--set", "replay.enabled=true", "--wait-for-jobs"}, chart...)...)
	node.awaitServices(5)
	var kept []string
	for name, s := range before {
		if _, ok := node.services[name]; ok {
			kept = append(kept, s.component)
		}
	}
	if !slices.Equal(kept, []string{"exposure-worker"}) {
		t.Errorf("the upgrade left %v running; want only exposure-worker, which reads nothing that changed", kept)
	}
	if _, ran := node.jobs["replay"]; !ran {
		t.Error("the upgrade did not run the replay")
	}
	node.pipeline(secrets).CapUser(t)

	node.runHelm("uninstall", release)
	node.awaitServices(0)
}
