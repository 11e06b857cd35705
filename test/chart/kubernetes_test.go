//go:build integration

package chart

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
)

const (
	release   = "capline"
	namespace = "caps"
	coreAPI   = "/api/v1/namespaces/" + namespace
)

// kubernetes is a control plane on loopback, with one namespace that enforces `restricted`.
type kubernetes struct {
	t          *testing.T
	api        servers.API
	kubeconfig string
}

// isolated returns a command that knows nothing of the developer's own clusters.
func isolated(t *testing.T, tool string, args ...string) *exec.Cmd {
	cmd := exec.Command(servers.Tool(t, tool), args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

func startTool(t *testing.T, ready func() error, tool string, args ...string) {
	servers.StartProcess(t, tool, func() *exec.Cmd { return isolated(t, tool, args...) }, ready)
}

func chartPath(t *testing.T, file ...string) string {
	return filepath.Join(servers.Root(t), "deploy", "helm", "capline", filepath.Join(file...))
}

func startKubernetes(t *testing.T) *kubernetes {
	etcd, peer := "http://"+servers.FreeAddress(t), "http://"+servers.FreeAddress(t)
	startTool(t, func() error { return servers.Probe(http.DefaultClient, etcd+"/health") },
		"etcd", "--data-dir", filepath.Join(t.TempDir(), "data"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)

	certificates, address, token := servers.NewCertificates(t), servers.FreeAddress(t), rand.Text()
	client := &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{TLSClientConfig: certificates.Config(t)}}
	k := &kubernetes{t: t, api: servers.API{Client: client, URL: "https://" + address, Token: token}}
	startTool(t, func() error { return k.api.Call(http.MethodGet, "/readyz", nil, nil) },
		"kube-apiserver", "--etcd-servers", etcd, "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1",
		"--secure-port", servers.Port(address), "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--tls-cert-file", certificates.Cert, "--tls-private-key-file", certificates.Key,
		"--token-auth-file", servers.WriteFile(t, "tokens.csv", token+",admin,1,system:masters\n"), "--authorization-mode", "RBAC",
		"--service-account-issuer", k.api.URL, "--service-account-key-file", certificates.Cert, "--service-account-signing-key-file", certificates.Key)

	k.kubeconfig = servers.WriteFile(t, "kubeconfig", fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
`, k.api.URL, certificates.CA, token))
	k.call(http.MethodPost, "/api/v1/namespaces", servers.Object{"metadata": servers.Object{
		"name": namespace, "labels": servers.Object{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, nil)
	startTool(t, func() error { return k.api.Call(http.MethodGet, coreAPI+"/serviceaccounts/default", nil, nil) },
		"kube-controller-manager", "--kubeconfig", k.kubeconfig, "--leader-elect=false", "--secure-port", "0", "--flex-volume-plugin-dir", t.TempDir(),
		"--controllers", "deployment,replicaset,job,garbagecollector,serviceaccount,disruption")
	return k
}

func (k *kubernetes) call(method, path string, body, reply any) {
	k.t.Helper()
	if err := k.api.Call(method, path, body, reply); err != nil {
		k.t.Fatal(err)
	}
}

func (k *kubernetes) helm(args ...string) *exec.Cmd {
	return isolated(k.t, "helm", append(args, "--kubeconfig", k.kubeconfig, "--namespace", namespace)...)
}

func (k *kubernetes) createSecret(name string, data map[string]string) {
	k.t.Helper()
	k.call(http.MethodPost, coreAPI+"/secrets", servers.Object{"metadata": servers.Object{"name": name}, "stringData": data}, nil)
}

func (k *kubernetes) createTLSSecret(name string, c servers.Certificates) {
	k.t.Helper()
	k.createSecret(name, map[string]string{"ca.crt": servers.ReadFile(k.t, c.CA), "tls.crt": servers.ReadFile(k.t, c.Cert), "tls.key": servers.ReadFile(k.t, c.Key)})
}

// acceptKind lets the API server store objects of an operator that is not installed.
func (k *kubernetes) acceptKind(group, version, kind string) {
	k.t.Helper()
	plural := strings.ToLower(kind) + "s"
	k.call(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", servers.Object{
		"metadata": servers.Object{"name": plural + "." + group},
		"spec": servers.Object{
			"group": group, "scope": "Namespaced", "names": servers.Object{"kind": kind, "plural": plural},
			"versions": []servers.Object{{
				"name": version, "served": true, "storage": true,
				"schema": servers.Object{"openAPIV3Schema": servers.Object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
			}},
		},
	}, nil)
}
