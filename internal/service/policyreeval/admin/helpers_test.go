package admin_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/policyreeval/admin"
	"example.com/capline/internal/testing/apispec"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

const token = "the token of these tests"

// instance is one management API, whose every raw response is held to the OpenAPI document.
type instance struct {
	*adminclient.Client
	t      testing.TB
	kafka  *kafka.Cluster
	server *admin.Server
	url    string
	spec   apispec.Spec
	feed   *kafka.Catalog
	// header is added to what expect sends.
	header http.Header
}

func loadSpec(t testing.TB) apispec.Spec {
	return apispec.Load(t, "../../../../schemas/openapi/admin.yaml")
}

func startAPI(t testing.TB) *instance {
	broker := must.Get(kfake.NewCluster(kfake.NumBrokers(1)))
	t.Cleanup(broker.Close)
	cluster := must.Get(kafka.Connect(t.Context(), stream.Config{Brokers: broker.ListenAddrs()}, zap.NewNop(), nil))
	t.Cleanup(cluster.Close)
	must.Get(cluster.CreateTopics(t.Context(), kafka.Layout{Partitions: 1}, policy.DefaultRetention))
	return startInstance(t, cluster)
}

func startInstance(t testing.TB, cluster *kafka.Cluster) *instance {
	feed := must.Get(cluster.Catalog(t.Context()))
	t.Cleanup(feed.Close)
	config := admin.Config{Token: token, ExtraTokens: []string{"the token before it"}}
	server := must.Get(admin.New(config, admin.Dependencies{Catalog: feed, Retention: func() policy.Retention { return policy.DefaultRetention }}, zap.NewNop(), nil))
	web := httptest.NewServer(server)
	t.Cleanup(web.Close)
	client := must.Get(adminclient.New(adminclient.Config{URL: web.URL, Token: token}))
	return &instance{client, t, cluster, server, web.URL, loadSpec(t), feed, nil}
}

// expect sends "METHOD /target", and checks the status and that the answer holds some text.
func (a *instance) expect(request, body string, status int, text string) string {
	a.t.Helper()
	return a.expectWith(token, request, body, status, text)
}

func (a *instance) expectWith(token, request, body string, status int, text string) string {
	a.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	out := must.Get(http.NewRequestWithContext(a.t.Context(), method, a.url+target, strings.NewReader(body)))
	maps.Copy(out.Header, a.header)
	out.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(out)
	if err != nil {
		a.t.Fatal(err)
	}
	defer response.Body.Close()
	answer := must.Get(io.ReadAll(response.Body))
	if response.StatusCode != status || !strings.Contains(string(answer), text) {
		a.t.Errorf("%s %.200s: got %d %s, want %d and %s", request, body, response.StatusCode, answer, status, text)
	}
	path := out.URL.Path
	for _, prefix := range []string{"/v1/policies/", "/v1/reports/"} {
		if strings.HasPrefix(path, prefix) {
			path = prefix + "{fcap_key}"
		}
	}
	if item := a.spec.Paths.Find(path); status == http.StatusOK || item != nil && item.GetOperation(method) != nil {
		if err := a.spec.CheckResponse(method, path, response, answer); err != nil {
			a.t.Errorf("%s: %v", request, err)
		}
	}
	return string(answer)
}
