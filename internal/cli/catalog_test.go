package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/capline/internal/cli"
	"example.com/capline/internal/dev"
	"example.com/capline/pkg/match"
)

func catalogFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "catalog.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// seenThrice registers the example's package without a policy, and shows it to rampid:abc three times.
// The function that it returns checks whether that user is eligible.
func seenThrice(t *testing.T) (expectEligible func(bool)) {
	stack := backfillStack(t)
	edgeRun(t, 0, "created package https://seller-a.example/ pkg-42: campaign:42", "package", "put", "Seller-A.example", "pkg-42", "campaign:42")
	ask := func() match.Response {
		answer, err := stack.Visitor().Match(t.Context(), dev.Package42.Seller, []match.Identity{{Type: "rampid", Token: "abc"}})
		if err != nil {
			t.Fatal(err)
		}
		return answer
	}
	for i := range 3 {
		if err := stack.Visitor().Fire(t.Context(), dev.Package42, fmt.Sprint(i), ask().Chunks); err != nil {
			t.Fatal(err)
		}
	}
	if err := stack.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	return func(want bool) {
		t.Helper()
		if got := len(ask().Eligible) > 0; got != want {
			t.Errorf("the user is eligible: %v", got)
		}
	}
}

func TestWaitReturnsOnceAChangeHasCappedOrFreed(t *testing.T) {
	expectEligible := seenThrice(t)
	edgeRun(t, 0, "swept: 1 user, 1 entry raised or created", "policy", "put", "campaign:42", "--max", "3", "--window", "7d", "--wait")
	expectEligible(false)
	edgeRun(t, 0, "is paused", "policy", "pause", "campaign:42", "--wait")
	expectEligible(true)
	edgeRun(t, 0, "is active", "policy", "resume", "campaign:42")
	edgeRun(t, 0, "cap state follows the catalog (revision 4)", "sweeps", "--wait")
	expectEligible(false)
	edgeRun(t, 0, "1 user, 0 entries missing", "reeval", "--all", "--dry-run")
	edgeRun(t, 0, "repaired: 1 user, 0 entries", "reeval", "--all")

	edgeRun(t, 1, "identity 1: give each identity by itself", "erase", "rampid:abc,id5:def")
	var out strings.Builder
	if status := cli.Run(t.Context(), []string{"erase", "-"}, strings.NewReader("\ufefframpid:abc\r\n\r\nid5:def\r\n"), &out, &out); status != 0 || !strings.Contains(out.String(), "erased 2 identities") {
		t.Errorf("status %d: %s", status, &out)
	}
	expectEligible(true)
}

func TestPoliciesAndPackagesAreManagedByName(t *testing.T) {
	backfillStack(t)
	edgeRun(t, 0, "created policy a:b: 5 per 1mo, cooldown 30m", "policy", "put", "a:b", "--max", "5", "--window", "1mo", "--suppress", "30m")
	edgeRun(t, 0, "cooldown 30m -> 2 per 120m", "policy", "put", "a:b", "--max", "2", "--window", "120m")
	edgeRun(t, 0, "unchanged", "policy", "put", "a:b", "--max", "2", "--window", "120 minutes")
	edgeRun(t, 1, "CAPLINE_RETENTION", "policy", "put", "a:b", "--max", "2", "--window", "3mo")
	edgeRun(t, 0, `"unit": "minutes"`, "policy", "get", "a:b", "--json")
	edgeRun(t, 0, "120m", "policy", "list")
	edgeRun(t, 1, "--no-labels", "package", "put", "s.example", "007")
	edgeRun(t, 0, "007: a:b c:d", "package", "put", "s.example", "007", "a:b,", "c:d")
	edgeRun(t, 0, "is paused", "package", "pause", "s.example", "007")
	edgeRun(t, 0, "007      paused  a:b c:d", "package", "list", "--label", "c:d")
	edgeRun(t, 0, "deleted", "package", "delete", "s.example", "007")
	edgeRun(t, 1, "has no package 007", "package", "get", "s.example", "007")
	edgeRun(t, 0, "deleted", "policy", "delete", "a:b")
	edgeRun(t, 0, "delete policy a:b", "history", "--limit", "1")
	edgeRun(t, 1, "token is missing or wrong", "policy", "list", "--admin-token", "another")
}

func TestApplyShowsTheEffectFirstAndNamesLines(t *testing.T) {
	expectEligible := seenThrice(t)
	const text = "policies:\n  - fcap_key: campaign:42\n    max_impression_count: 3\n    window: 7d\n"
	path := catalogFile(t, text)
	edgeRun(t, 0, "valid: 1 policy and 0 packages", "validate", path)
	edgeRun(t, 1, "catalog.yaml:4: windw: is not a field", "validate", catalogFile(t, strings.Replace(text, "window", "windw", 1)))
	edgeRun(t, 1, "catalog.yaml:4: window: a window of 70 days", "apply", "-f", catalogFile(t, strings.Replace(text, "7d", "70d", 1)))
	edgeRun(t, 1, "empty", "apply", "--prune", "-f", catalogFile(t, "# nothing\n"))
	edgeRun(t, 1, "name one catalog file", "apply", "--prune", "-f", path, "-f", path)
	edgeRun(t, 0, "- package https://seller-a.example/ pkg-42", "apply", "-f", path, "--prune", "--dry-run")
	edgeRun(t, 0, "\"newly_capped\": {\n      \"value\": 1", "apply", "-f", path, "--dry-run", "--json")
	expectEligible(true)

	edgeRun(t, 0, "created 1, changed 0, deleted 0 (revision 2)\nkept 1 entry", "apply", "-f", path, "--wait")
	expectEligible(false)
	edgeRun(t, 0, "nothing to change", "apply", "--prune", catalogFile(t, edgeRun(t, 0, "package_id: pkg-42", "export")))
}
