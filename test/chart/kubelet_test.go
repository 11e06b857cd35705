//go:build integration

package chart

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"example.com/capline/internal/testing/servers"
)

// kubelet runs the pods of a control plane as child processes. It differs from a real
// node in two ways: files lie in temporary folders, and listeners are on free ports.
type kubelet struct {
	*kubernetes
	seen     map[string]bool
	services map[string]service
	// jobs holds the output of each finished job, by component.
	jobs map[string]string
}

type service struct {
	*servers.Program
	component string
}

func newKubelet(k *kubernetes) *kubelet {
	return &kubelet{kubernetes: k, seen: map[string]bool{}, services: map[string]service{}, jobs: map[string]string{}}
}

// runHelm runs a Helm command that must succeed, and the pods that it waits for.
func (k *kubelet) runHelm(args ...string) string {
	k.t.Helper()
	var output strings.Builder
	cmd := k.helm(append(args, "--timeout", "3m")...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		k.t.Fatal(err)
	}
	defer cmd.Process.Kill() //nolint:errcheck // Helm has ended already, unless a pod failed the test.
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				k.t.Fatalf("helm %s: %v\n%s", args[0], err, &output)
			}
			return output.String()
		case <-time.After(100 * time.Millisecond):
			k.sync()
		}
	}
}

// awaitServices runs pods until exactly so many services are running.
func (k *kubelet) awaitServices(want int) {
	k.t.Helper()
	servers.Await(k.t, "the pods to be as wanted", func() error {
		if k.sync(); len(k.services) != want {
			return fmt.Errorf("%d services are running, not %d", len(k.services), want)
		}
		return nil
	})
}

// sync starts the pods that are new, and stops those that are gone.
func (k *kubelet) sync() {
	k.t.Helper()
	var pods struct{ Items []pod }
	k.call(http.MethodGet, coreAPI+"/pods", nil, &pods)
	present := map[string]bool{}
	for _, p := range pods.Items {
		present[p.Metadata.Name] = true
		if !k.seen[p.Metadata.Name] {
			k.run(p)
		}
	}
	k.seen = present
	for name, s := range k.services {
		if !present[name] {
			if status := s.Stop(); status != 0 {
				k.t.Errorf("pod %s ended with status %d after SIGTERM", name, status)
			}
			delete(k.services, name)
		}
	}
}

func (k *kubelet) run(p pod) {
	k.t.Helper()
	c, settings := p.Spec.Containers[0], k.environment(p)
	status := servers.Object{"phase": "Succeeded"}
	if p.Spec.RestartPolicy == "Never" {
		settings["CAPLINE_DEV_DIR"] = ""
		k.jobs[p.component()] = servers.Output(k.t, servers.Command(k.t, settings, c.Command[0], c.Args...))
	} else {
		k.checkVariables(c.Command[0], settings)
		k.services[p.Metadata.Name] = service{servers.StartProgram(k.t, settings, c.Command[0], c.Args...), p.component()}
		status = servers.Object{"phase": "Running", "conditions": []servers.Object{{"type": "Ready", "status": "True"}}}
	}
	// A rollout may have deleted the pod meanwhile. Any other failure shows as Helm's timeout.
	if err := k.api.Call(http.MethodPatch, coreAPI+"/pods/"+p.Metadata.Name+"/status", servers.Object{"status": status}, nil); err != nil {
		k.t.Log(err)
	}
}

func (k *kubelet) environment(p pod) servers.Settings {
	k.t.Helper()
	// As on a read-only root, nothing can be written to a home or a temporary folder.
	settings, files := servers.Settings{"HOME": "", "XDG_CONFIG_HOME": "", "TMPDIR": os.DevNull}, p.Spec.secretFiles()
	for _, variable := range p.Spec.Containers[0].Env {
		file, isFile := files[variable.Value]
		switch {
		case isFile:
			text, _ := k.secret(file)
			settings[variable.Name] = servers.WriteFile(k.t, file.Key, text)
		case variable.ValueFrom == nil:
			settings[variable.Name] = variable.Value
		default:
			if text, found := k.secret(variable.ValueFrom.SecretKeyRef); found {
				settings[variable.Name] = text
			}
		}
	}
	// There is no cluster DNS. The name must be that of a Service, and leads to a local pod.
	if address, ok := settings["CAPLINE_INGEST_METRICS"]; ok {
		name, _, _ := strings.Cut(address, ":")
		k.call(http.MethodGet, coreAPI+"/services/"+name, nil, nil)
		settings["CAPLINE_INGEST_METRICS"] = ""
		if ingest := k.pipeline(nil).Ingest; ingest != nil {
			settings["CAPLINE_INGEST_METRICS"] = strings.TrimPrefix(ingest.OpsURL, "http://")
		}
	}
	return settings
}

func (k *kubelet) secret(key secretKey) (text string, found bool) {
	k.t.Helper()
	var secret struct{ Data map[string][]byte }
	k.call(http.MethodGet, coreAPI+"/secrets/"+key.Name, nil, &secret)
	data, found := secret.Data[key.Key]
	if !found && !key.Optional {
		k.t.Fatalf("Secret %s has no key %s", key.Name, key.Key)
	}
	return string(data), found
}

// checkVariables catches a misspelt or needless variable, which a program would ignore.
func (k *kubelet) checkVariables(program string, settings servers.Settings) {
	k.t.Helper()
	help := servers.Output(k.t, servers.Command(k.t, nil, program, "--help"))
	for name := range settings {
		if strings.HasPrefix(name, "CAPLINE_") && !strings.Contains(help, "$"+name+")") {
			k.t.Errorf("%s is given %s, which it does not read", program, name)
		}
	}
}

// pipeline returns one running pod of each service.
func (k *kubelet) pipeline(secrets servers.Settings) *servers.Pipeline {
	programs := map[string]*servers.Program{}
	for _, s := range k.services {
		programs[s.component] = s.Program
	}
	return &servers.Pipeline{
		Settings: secrets, Ingest: programs["ingest"], PolicyReeval: programs["policy-reeval"], IdentityMatch: programs["identity-match"],
		ExposureWorker: programs["exposure-worker"], CapfireWorker: programs["capfire-worker"],
	}
}
