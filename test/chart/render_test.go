//go:build integration

package chart

import (
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"example.com/capline/internal/testing/servers"
)

// manifest is one rendered object, with the fields of all kinds that these tests read.
type manifest struct {
	Kind     string
	Metadata metadata
	Data     map[string]string
	Spec     struct {
		podSpec
		Template        pod
		Replicas        *int
		MaxReplicaCount int
		Groups          json.RawMessage
		Ingress         []struct{ From []json.RawMessage }
	}
}

func template(t *testing.T, values string, set ...string) *exec.Cmd {
	args := []string{"template", release, chartPath(t), "--namespace", namespace, "--values", chartPath(t, "ci", values+"-values.yaml")}
	for _, value := range set {
		args = append(args, "--set-json", value)
	}
	return isolated(t, "helm", args...)
}

// render returns the chart's objects by kind.
func render(t *testing.T, values string, set ...string) map[string][]manifest {
	t.Helper()
	manifests := map[string][]manifest{}
	decoder := yaml.NewDecoder(strings.NewReader(servers.Output(t, template(t, values, set...))))
	for {
		var document map[string]any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return manifests
		}
		text, jsonErr := json.Marshal(document)
		var m manifest
		if err := errors.Join(err, jsonErr, json.Unmarshal(text, &m)); err != nil {
			t.Fatal(err)
		}
		manifests[m.Kind] = append(manifests[m.Kind], m)
	}
}

// pods returns the pod of every Deployment, Job and Pod, by component.
func pods(manifests map[string][]manifest) map[string]podSpec {
	specs := map[string]podSpec{}
	for _, m := range slices.Concat(manifests["Deployment"], manifests["Job"]) {
		specs[m.Spec.Template.component()] = m.Spec.Template.Spec
	}
	for _, m := range manifests["Pod"] {
		specs[pod{Metadata: m.Metadata}.component()] = m.Spec.podSpec
	}
	return specs
}

func TestTheChartPassesHelmsLinter(t *testing.T) {
	for _, values := range []string{"minimal", "full"} {
		servers.Output(t, isolated(t, "helm", "lint", "--strict", chartPath(t), "--values", chartPath(t, "ci", values+"-values.yaml")))
	}
}

func TestAMissingOrWrongValueIsRefusedByName(t *testing.T) {
	for set, want := range map[string]string{
		`image.repository=""`:                        "image.repository is required",
		`kafka.brokers=[]`:                           "kafka.brokers is required",
		`valkey.url=""`:                              "valkey.url is required",
		`secrets.existingSecret=""`:                  "secrets.existingSecret is required",
		`ingress.enabled=true`:                       "ingress.host is required",
		`kafka.sasl.mechanism="plain"`:               "kafka.sasl.existingSecret is required",
		`valkey.tls.clientCertificate=true`:          "valkey.tls.existingSecret is required",
		`valkey.url="valkey://u:secret@valkey:6379"`: "valkey.passwordSecret",
		`exposureWorker.replicas=13`:                 "topics.partitions is 12",
		`ingest.replica=3`:                           "'replica'",
		`ingest.resources.limits.memory="1G"`:        "/ingest/resources/limits/memory",
	} {
		if output, err := template(t, "minimal", set).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: error %v, want %q in:\n%.300s", set, err, want, output)
		}
	}
}

func TestEachPodGetsOnlyTheSecretsThatItNeeds(t *testing.T) {
	want := map[string][]string{
		"ingest":          {"capline/extra-pixel-secrets", "capline/pixel-secret", "capline/tmpx-keys.json"},
		"exposure-worker": {"cap-valkey-account/password", "valkey-account/password"},
		"capfire-worker":  {"cap-valkey-account/password", "valkey-account/password"},
		"policy-reeval":   {"cap-valkey-account/password", "capline/admin-token", "capline/extra-admin-tokens", "valkey-account/password"},
		"identity-match":  {"cap-valkey-account/password", "capline/extra-match-tokens", "capline/match-token", "capline/tmpx-public-keys.json", "valkey-account/password"},
		"topics":          nil,
		"replay":          {"cap-valkey-account/password", "valkey-account/password"},
		"doctor":          {"cap-valkey-account/password", "capline/tmpx-keys.json", "valkey-account/password"},
	}
	specs := pods(render(t, "full", `kafka.sasl.mechanism=""`, `kafka.tls.existingSecret=""`,
		`valkey.tls={"existingSecret":"","clientCertificate":false}`, `capValkey.tls={"existingSecret":"","clientCertificate":false}`))
	if len(specs) != len(want) {
		t.Fatalf("%d kinds of pod, want %d", len(specs), len(want))
	}
	for component, spec := range specs {
		var got []string
		for _, key := range spec.secretFiles() {
			got = append(got, key.Name+"/"+key.Key)
		}
		for _, variable := range spec.Containers[0].Env {
			if source := variable.ValueFrom; source != nil {
				got = append(got, source.SecretKeyRef.Name+"/"+source.SecretKeyRef.Key)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want[component]) {
			t.Errorf("%s gets %v, want %v", component, got, want[component])
		}
		// The restricted level asks for neither of these.
		if token := spec.AutomountServiceAccountToken; token == nil || *token || !spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem {
			t.Errorf("%s has a service-account token or a writable root", component)
		}
	}
}

func TestAServiceOverridesTheDefaults(t *testing.T) {
	specs := pods(render(t, "minimal", `ingest.resources.limits.memory="2Gi"`, `ingest.preStopSeconds=40`, `policyReeval.preStopSeconds=0`,
		`ingest.settings={"CAPLINE_MAX_CONNECTIONS":2000000}`))
	for component, want := range map[string]struct {
		memory         string
		preStop, grace int
	}{"ingest": {"1843MiB", 40, 75}, "policy-reeval": {"460MiB", 0, 35}} {
		spec, env := specs[component], map[string]string{}
		for _, variable := range spec.Containers[0].Env {
			env[variable.Name] = variable.Value
		}
		preStop := spec.Containers[0].Lifecycle.PreStop.Sleep.Seconds
		if env["GOMEMLIMIT"] != want.memory || preStop != want.preStop || spec.TerminationGracePeriodSeconds != want.grace {
			t.Errorf("%s has GOMEMLIMIT %s, a delay of %d s and a grace of %d s; want %v", component, env["GOMEMLIMIT"], preStop, spec.TerminationGracePeriodSeconds, want)
		}
		if got, set := env["CAPLINE_MAX_CONNECTIONS"]; set != (component == "ingest") || (set && got != "2000000") {
			t.Errorf("%s has CAPLINE_MAX_CONNECTIONS=%q", component, got)
		}
	}
}

func TestAutoscalersOwnTheReplicasAndStayWithinThePartitions(t *testing.T) {
	manifests := render(t, "full", "topics.partitions=6")
	var most []int
	for _, scaler := range manifests["ScaledObject"] {
		most = append(most, scaler.Spec.MaxReplicaCount)
	}
	var fixed []string
	for _, deployment := range manifests["Deployment"] {
		if deployment.Spec.Replicas != nil {
			fixed = append(fixed, deployment.Spec.Template.component())
		}
	}
	if !slices.Equal(most, []int{6, 6}) || !slices.Equal(fixed, []string{"identity-match", "policy-reeval"}) {
		t.Errorf("the workers scale to %v, and the chart sets the replicas of %v", most, fixed)
	}
}

func TestAnEmptyListOfPeersAdmitsNobody(t *testing.T) {
	var rules int
	for _, policy := range render(t, "full", "networkPolicy.adminFrom=[]", "networkPolicy.metricsFrom=[]")["NetworkPolicy"] {
		for _, rule := range policy.Spec.Ingress {
			if rules++; len(rule.From) == 0 {
				t.Errorf("%s has a rule without peers, which admits everyone", policy.Metadata.Name)
			}
		}
	}
	if rules != 3 {
		t.Errorf("%d rules, want those of ingest, identity-match and the console's reading of metrics", rules)
	}
}

func TestADigestTakesThePlaceOfTheTag(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for component, spec := range pods(render(t, "minimal", `image.tag="1"`, `image.digest="`+digest+`"`)) {
		if image := spec.Containers[0].Image; image != "registry.example/capline@"+digest {
			t.Errorf("%s runs %s", component, image)
		}
	}
}

func TestTheComposeFilesAreValid(t *testing.T) {
	for files, logs := range map[string]string{"compose.yaml": "valkey:6379", "compose.yaml:compose.kvrocks.yaml": "kvrocks:6666"} {
		cmd := isolated(t, "docker-compose", "config")
		cmd.Dir = servers.Root(t)
		cmd.Env = append(cmd.Env, "COMPOSE_FILE="+files, "CAPLINE_PIXEL_SECRET=a", "CAPLINE_ADMIN_TOKEN=b", "CAPLINE_MATCH_TOKEN=c")
		const setting = " CAPLINE_VALKEY_URL: valkey://"
		services, _, _ := strings.Cut(servers.Output(t, cmd), "\nx-")
		if n := strings.Count(services, setting+logs); n == 0 || n != strings.Count(services, setting) {
			t.Errorf("with %s, not every program has its logs at %s", files, logs)
		}
	}
}

func TestThePodsThatSweepCanWriteATemporaryFile(t *testing.T) {
	for component, spec := range pods(render(t, "minimal")) {
		mounted := slices.ContainsFunc(spec.Containers[0].VolumeMounts, func(m struct{ Name, MountPath string }) bool { return m.MountPath == "/tmp" })
		if sweeps := component == "policy-reeval" || component == "exposure-worker"; mounted != sweeps {
			t.Errorf("%s has /tmp: %t", component, mounted)
		}
	}
}
