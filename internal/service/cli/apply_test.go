package cli_test

import (
	"strings"
	"testing"

	"example.com/capline/internal/testing/servers"
)

func TestApplyShowsTheEffectFirstAndNamesLines(t *testing.T) {
	expectEligible := seenThrice(t)
	const text = "policies:\n  - fcap_key: campaign:42\n    max_impression_count: 3\n    window: 7d\n"
	file := func(text string) string { return servers.WriteFile(t, "catalog.yaml", text) }
	path := file(text)
	run(t, 0, "valid: 1 policy and 0 packages", "validate", path)
	run(t, 1, "catalog.yaml:4: windw: is not a field", "validate", file(strings.Replace(text, "window", "windw", 1)))
	run(t, 1, "catalog.yaml:4: window: a window of 70 days", "apply", "-f", file(strings.Replace(text, "7d", "70d", 1)))
	run(t, 1, "empty", "apply", "--prune", "-f", file("# nothing\n"))
	run(t, 1, "name one catalog file", "apply", "--prune", "-f", path, "-f", path)
	run(t, 0, "- package https://seller-a.example/ pkg-42", "apply", "-f", path, "--prune", "--dry-run")
	run(t, 0, "\"newly_capped\": {\n      \"value\": 1", "apply", "-f", path, "--dry-run", "--json")
	expectEligible(true)

	run(t, 0, "created 1, changed 0, deleted 0 (revision 2)\nkept 1 policy or package", "apply", "-f", path, "--wait")
	expectEligible(false)
	run(t, 0, "nothing to change", "apply", "--prune", file(run(t, 0, "package_id: pkg-42", "export")))
}
