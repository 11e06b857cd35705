//go:build integration

package chart

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
)

func TestASmallSellerThatFailsBesideALargeOneRaisesItsOwnAlert(t *testing.T) {
	const pixels, events = "capline_ingest_seller_pixels_total", "capline_exposure_worker_seller_events_total"
	began := time.Now()
	programs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		seconds := time.Since(began).Seconds()
		for series, value := range map[string]float64{
			pixels + `{seller="large",result="accepted"}`:               100_000 * seconds,
			pixels + `{seller="large",result="refused"}`:                100 * seconds,
			events + `{seller="large",outcome="counted"}`:               100_000 * seconds,
			events + `{seller="large",outcome="duplicate"}`:             100 * seconds,
			events + `{seller="large",outcome="context_only"}`:          100 * seconds,
			pixels + `{seller="other",result="refused"}`:                20 * seconds,
			pixels + `{seller="rare",result="refused"}`:                 seconds / 10,
			pixels + `{seller="unsigned",result="refused"}`:             20 * seconds,
			events + `{seller="stream",outcome="counted"}`:              5 * seconds,
			events + `{seller="stream",outcome="reused_token"}`:         15 * seconds,
			events + `{seller="typo",outcome="counted"}`:                20 * seconds,
			`capline_exposure_worker_unregistered_total{seller="typo"}`: 20 * seconds,
			events + `{seller="macro",outcome="context_only"}`:          20 * seconds,
			events + `{seller="gone",outcome="counted"}`:                20 * min(seconds, 10),
		} {
			w.Header().Set("Content-Type", "text/plain; version=0.0.4")
			fmt.Fprintln(w, series, value)
		}
	}))
	t.Cleanup(programs.Close)
	faster := strings.NewReplacer("[1h]", "[3s]", "[6h]", "[3s]", "offset 1d", "offset 8s", `"15m"`, `"1s"`)
	_, rules := alerts(t)
	prometheus := startPrometheus(t, faster.Replace(rules), &servers.Program{OpsURL: programs.URL})

	want := [][2]string{
		{"CaplineSellerRefused", "unsigned"}, {"CaplineSellerDropped", "stream"}, {"CaplineSellerDropped", "typo"},
		{"CaplineSellerWithoutTokens", "macro"}, {"CaplineSellerSilent", "gone"},
	}
	for _, alert := range want {
		prometheus.await(fmt.Sprintf(`ALERTS{alertname=%q, seller=%q, alertstate="firing"}`, alert[0], alert[1]))
	}
	if got := prometheus.series(`count by (alertname, seller) (last_over_time(ALERTS{alertname=~"CaplineSeller.*", alertstate="firing"}[5m]))`); got != len(want) {
		t.Errorf("%d alerts fired, want %d", got, len(want))
	}
}
