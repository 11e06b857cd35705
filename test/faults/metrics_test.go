//go:build integration

package faults

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"example.com/capline/internal/testing/servers"
)

// metric returns the sum of a counter's or a gauge's series.
func (r *rig) metric(p *servers.Program, name string) (sum float64) {
	r.t.Helper()
	response, err := r.client.Get(p.OpsURL + "/metrics")
	check(r.t, err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	check(r.t, err)
	if families[name] == nil {
		r.t.Fatalf("there is no metric %s", name)
	}
	for _, series := range families[name].GetMetric() {
		sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
	}
	return sum
}

// megabytes is a program's resident memory.
func (r *rig) megabytes(p *servers.Program) int {
	r.t.Helper()
	return int(r.metric(p, "process_resident_memory_bytes")) >> 20
}

// peakMegabytes is the most that it has been. Only Linux keeps track.
func (r *rig) peakMegabytes(p *servers.Program) int {
	r.t.Helper()
	if runtime.GOOS != "linux" {
		return r.megabytes(p)
	}
	_, peak, _ := strings.Cut(servers.ReadFile(r.t, fmt.Sprintf("/proc/%d/status", p.PID())), "VmHWM:")
	var kilobytes int
	_, err := fmt.Sscan(peak, &kilobytes)
	check(r.t, err)
	return kilobytes >> 10
}

// awaitStalled returns when a program has had a batch in hand for some seconds.
// One second is two chances to commit it too early.
func (r *rig) awaitStalled(p *servers.Program, seconds float64) {
	r.t.Helper()
	r.awaitMetric(p, "capline_consumer_lag_seconds", seconds)
}

func (r *rig) awaitMetric(p *servers.Program, name string, atLeast float64) {
	r.t.Helper()
	r.awaitCount(name, atLeast, func() float64 { return r.metric(p, name) })
}

// awaitRetries returns when a program has failed at a batch a few more times.
func (r *rig) awaitRetries(p *servers.Program) {
	r.t.Helper()
	r.awaitMore("retries", 2, func() float64 { return r.metric(p, "capline_consumer_retries_total") })
}
