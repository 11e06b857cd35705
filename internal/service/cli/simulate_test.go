package cli_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/capline/internal/ops/simulate"
)

func TestASimulationCanBeReportedPreviewedAndInspected(t *testing.T) {
	stack := startExample(t)
	var result simulate.Result
	if err := json.Unmarshal([]byte(run(t, 0, "", "simulate", "--json", "--visits", "600", "--rate", "0", "--users", "1", "--concurrency", "2", "--sellers", "2", "--slow-pixels", "50ms")), &result); err != nil {
		t.Fatal(err)
	}
	report := result.Report
	if result.Visits != 600 || result.Served+result.Refused != 600 || report.Impressions != result.Impressions || report.ContextOnly == 0 || report.Reached != 3 {
		t.Fatalf("got %+v", result)
	}
	if worst := report.Sellers[0]; !strings.Contains(string(worst.Seller), "ignores-caps") || worst.Over < 200 || worst.Over <= report.Sellers[1].Over {
		t.Errorf("the sellers are %+v", report.Sellers)
	}
	if result.Pixel.Count != result.Impressions || result.Match.Count < 600-report.ContextOnly || result.Match.Count == 600 || result.Cap.Count == 0 || result.Match.P99 < result.Match.P50 || result.Match.P50 <= 0 {
		t.Errorf("the latencies are %+v, %+v and %+v", result.Match, result.Pixel, result.Cap)
	}
	if err := stack.AwaitCaughtUp(t.Context()); err != nil {
		t.Fatal(err)
	}

	label := string(report.Label)
	user := "rampid:sim-" + strings.TrimPrefix(label, "simulation:") + "-0-a"
	for _, c := range []struct {
		line   string
		status int
		says   string
	}{
		{"report campaign:42", 0, "impressions 0 "},
		{"report " + label, 0, "identities reached 3"},
		{"report " + label, 0, "████"},
		{"report --csv " + label, 0, "day,seller_agent_url,package_id,impressions,context_only,over_delivered,over_delivered_late,over_delivered_people " + report.Days[0].Day.String()},
		{"report --csv --by seller " + label, 0, fmt.Sprintf("%s,%d,", report.Sellers[0].Seller, report.Sellers[0].Impressions)},
		{"report --csv --by total " + label, 0, fmt.Sprintf(",%d,%d,%d,0", report.Impressions, report.ContextOnly, report.Over)},
		{"report --by day " + label, 1, "--by goes with --csv"},
		{"report --from yesterday " + label, 2, "year first"},
		{"report campaign", 2, "is not a label"},
		{"preview --max 2 --window 7d " + label, 0, "5 per 1d -> 2 per 7d"},
		{"preview --max 2 --window 7d --exact " + label, 0, "all concerned 3 "},
		{"preview --max 2 --window 7d new:label", 0, "No identity has an impression"},
		{"preview --paused " + label, 0, "-> 5 per 1d, paused"},
		{"preview --delete " + label, 0, "- policy " + label},
		{"preview " + label, 1, "describe the policy"},
		{"preview --delete --max 1 " + label, 1, "--delete takes none"},
		{"preview --max 2 --window 9mo " + label, 1, "capline: a window of 9 months"},
		{"policy get " + label, 0, " 5 1d "},
		{"inspect --limit 3 " + user, 0, "#1 " + user},
		{"inspect --limit 3 " + user, 0, "older ones (--limit lists more) Stored cap state agrees"},
		{"inspect rampid:nobody", 0, "check the identity's type and spelling"},
		{"inspect abc", 1, "type:token"},
		// Over-delivery stays what it was under the policy of the time.
		{"policy put --max 1000 --window 1d " + label, 0, "changed"},
		{"report --csv --by total " + label, 0, fmt.Sprintf(",3,0,%d,%d,%d,0", report.Impressions, report.ContextOnly, report.Over)},
	} {
		status, out, remarks := capline(t, "", strings.Fields(c.line)...)
		// The widths of columns depend on the traffic.
		if words := strings.Join(strings.Fields(out+remarks), " "); status != c.status || !strings.Contains(words, c.says) {
			t.Errorf("%s: status %d, want %d and %q in:\n%s%s", c.line, status, c.status, c.says, out, remarks)
		}
	}
}

func TestASimulationThatFailsOrCleansUpLeavesTheCatalogAsItWas(t *testing.T) {
	// In Germany every request to Identity Match needs a consent object.
	startExample(t, map[string]string{"CAPLINE_TOKEN_COUNTRY": "DE"})
	before := run(t, 0, "campaign:42", "export")
	run(t, 1, "401", "simulate", "--match-token", "wrong")
	run(t, 1, "403", "simulate", "--pixel-secret", "the secret of another")
	run(t, 2, "--ignoring is from 0 to 2", "simulate", "--sellers", "2", "--ignoring", "3")
	run(t, 0, "pixel to cap", "simulate", "--visits", "20", "--clean-up")
	if after := run(t, 0, "", "export"); after != before {
		t.Errorf("the catalog is now\n%s", after)
	}
}

func TestASimulationShowsWhatAPlainPolicyLetsThroughAndWhatAStrictOneCosts(t *testing.T) {
	startExample(t)
	people := func(flags string) simulate.People {
		var result simulate.Result
		line := "simulate --json --visits 400 --rate 0 --users 60 --concurrency 4 --ignoring 0 --slow-pixels 200ms " + flags
		if err := json.Unmarshal([]byte(run(t, 0, "", strings.Fields(line)...)), &result); err != nil {
			t.Fatal(err)
		}
		return result.People
	}
	if p := people(""); p.Over == 0 || p.OverOffered != p.Over || p.Most <= 5 || p.Withheld != 0 {
		t.Errorf("under a plain policy: %+v", p)
	}
	if p := people("--per individuals --strict --apart 0"); p.Over != 0 || p.Most != 5 || p.Withheld == 0 || p.Impressions == 0 {
		t.Errorf("under a strict policy: %+v", p)
	}
	run(t, 2, "household", "simulate", "--per", "households")
}
