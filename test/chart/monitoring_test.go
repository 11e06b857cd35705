//go:build integration

package chart

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/capline/internal/testing/servers"
)

type alert struct {
	Alert, Expr string
	Annotations struct {
		Runbook string `json:"runbook_url"`
	}
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// alerts returns the rendered rules, and the same as a rule file.
func alerts(t *testing.T) (rules []alert, file string) {
	groups := render(t, "full")["PrometheusRule"][0].Spec.Groups
	return decode[[]struct{ Rules []alert }](t, groups)[0].Rules, fmt.Sprintf(`{"groups": %s}`, groups)
}

func dashboardQueries(t *testing.T) (queries []string) {
	dashboard := decode[struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}](t, []byte(render(t, "full")["ConfigMap"][0].Data["capline.json"]))
	variables := strings.NewReplacer("$namespace", namespace, "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	return queries
}

func TestEveryAlertHasItsSectionInTheRunbook(t *testing.T) {
	runbook := servers.ReadFile(t, filepath.Join(servers.Root(t), "docs", "runbook.md"))
	rules, _ := alerts(t)
	for _, rule := range rules {
		if !strings.Contains(runbook, "\n## "+rule.Alert+"\n") || rule.Annotations.Runbook != "docs/runbook.md#"+strings.ToLower(rule.Alert) {
			t.Errorf("%s has no section, or links to %s", rule.Alert, rule.Annotations.Runbook)
		}
	}
	if sections := strings.Count(runbook, "\n## Capline"); sections != len(rules) {
		t.Errorf("%d sections for %d alerts", sections, len(rules))
	}
}

// prometheus is a real one. It refuses to start on a wrong rule.
type prometheus struct {
	t   *testing.T
	api servers.API
}

func startPrometheus(t *testing.T, rules string, programs ...*servers.Program) prometheus {
	var targets []string
	for _, program := range programs {
		targets = append(targets, strings.TrimPrefix(program.OpsURL, "http://"))
	}
	config := servers.WriteFile(t, "prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs:
  - job_name: capline-metrics
    static_configs: [{targets: ["%s"], labels: {namespace: %s}}]
`, servers.WriteFile(t, "rules.yaml", rules), strings.Join(targets, `","`), namespace))
	address := servers.FreeAddress(t)
	p := prometheus{t, servers.API{Client: http.DefaultClient, URL: "http://" + address}}
	startTool(t, func() error { return servers.Probe(p.api.Client, p.api.URL+"/-/ready") },
		"prometheus", "--config.file", config, "--storage.tsdb.path", t.TempDir(), "--web.listen-address", address)
	return p
}

// series returns how many series a query gives. A query that is not valid fails the test.
func (p prometheus) series(query string) int {
	p.t.Helper()
	var reply struct {
		Data struct{ Result []json.RawMessage }
	}
	if err := p.api.Call(http.MethodGet, "/api/v1/query?query="+url.QueryEscape(query), nil, &reply); err != nil {
		p.t.Fatalf("%s: %v", query, err)
	}
	return len(reply.Data.Result)
}

func (p prometheus) await(query string) {
	p.t.Helper()
	servers.Await(p.t, query, func() error {
		if p.series(query) == 0 {
			return errors.New("no series")
		}
		return nil
	})
}

var selector = regexp.MustCompile(`\w+\{[^}]*\}`)

func TestEveryMetricThatAlertsAndPanelsNameExistsAndAnOutageAlerts(t *testing.T) {
	valkey := servers.StartValkey(t, servers.ValkeyOptions{Config: []string{"maxmemory 100mb"}})
	kvrocks := servers.StartValkey(t, servers.ValkeyOptions{Kvrocks: true})
	pipeline := servers.StartPipeline(t, servers.PlainKafka(t), kvrocks.Settings(), valkey.Settings().ForCapState())
	rules, file := alerts(t)
	prometheus := startPrometheus(t, file, pipeline.Ingest, pipeline.ExposureWorker, pipeline.CapfireWorker, pipeline.PolicyReeval, pipeline.IdentityMatch)
	pipeline.CapUser(t)
	if servers.Probe(http.DefaultClient, pipeline.Ingest.URL+"/imp") == nil {
		t.Fatal("an empty pixel was not refused")
	}
	prometheus.await(`count(up == 1) == 5 and on () capline_ingest_refusals_total`)

	queries := dashboardQueries(t)
	for _, rule := range rules {
		queries = append(queries, rule.Expr)
	}
	for _, query := range queries {
		prometheus.series(query)
		selectors := selector.FindAllString(query, -1)
		if len(selectors) == 0 {
			t.Errorf("no metric was found in %s", query)
		}
		for _, s := range selectors {
			// Only a Kafka outage gives this reason. Every other label must match as it stands.
			prometheus.await(strings.Replace(s, `reason="unavailable"`, `reason!=""`, 1))
		}
	}

	prometheus.await(`absent(ALERTS{severity="critical"})`)
	valkey.Kill()
	pipeline.ExposureWorker.Kill()
	prometheus.await(`ALERTS{alertname="CaplineValkeyDown"}`)
	prometheus.await(`ALERTS{alertname="CaplineProgramAbsent", topic="exposures"}`)
}
