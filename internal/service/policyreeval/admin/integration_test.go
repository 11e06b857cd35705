//go:build integration

package admin_test

import (
	"strings"
	"testing"

	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/adminclient"
)

func TestAStandbyWithNoPixelSecretsServesAllOfTheAPI(t *testing.T) {
	p := servers.StartPipeline(t, servers.Kafka(t), servers.Valkey(t))
	standby := servers.StartProgram(t, p.Settings, "policy-reeval", "--pixel-secret=", "--tmpx-keys=", "--ingest-metrics", strings.TrimPrefix(p.Ingest.OpsURL, "http://"))
	second := &instance{t: t, url: standby.URL, spec: loadSpec(t)}
	second.Client = must.Get(adminclient.New(adminclient.Config{URL: standby.URL, Token: p.Settings[dev.AdminToken]}))
	first := must.Get(adminclient.New(adminclient.Config{URL: p.PolicyReeval.URL, Token: p.Settings[dev.AdminToken]}))

	// More than a page, and more than one fetch.
	const packages = 12_000
	applied := must.Get(first.Apply(t.Context(), catalogOf(packages), adminclient.ApplyOptions{}))
	if listed := must.Get(second.Packages(t.Context(), adminclient.PackageFilter{})); len(listed) != packages {
		t.Errorf("the second instance lists %d packages", len(listed))
	}
	must.Get(second.AwaitSweep(t.Context(), applied.Revision, nil))
	if history := must.Get(second.History(t.Context(), adminclient.HistoryFilter{Label: "campaign:0"})); len(history.Changes) != 11 {
		t.Errorf("the history of a label has %d changes", len(history.Changes))
	}
	second.expectWith(p.Settings[dev.AdminToken], "GET /v1/traffic", "", 200, `"ingest_instances":1}`)
	second.expectWith(p.Settings[dev.AdminToken], "GET /v1/pixel", "", 200, "tag_problem")
}
