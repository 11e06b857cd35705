package cli_test

import (
	"strings"
	"testing"

	"example.com/capline/internal/testing/servers"
)

func TestSetChangesOnlyTheGivenFields(t *testing.T) {
	startStack(t)
	do := func(status int, want, line string) string {
		t.Helper()
		return strings.Join(strings.Fields(run(t, status, want, strings.Fields(line)...)), "")
	}
	do(1, "has no policy", "policy set a:b --max 3")
	do(0, "created", "policy put a:b --max 5 --window 7d --time-zone Europe/Berlin --suppress 30m --strict --paused")
	do(0, "changed policy a:b: 5 per", "policy set a:b --max 3 --window 1d")
	do(0, "-> 2 per 1d", "preview a:b --max 2")
	const kept = `"max_impression_count":3,"window":{"interval":1,"unit":"days"},"suppress":{"interval":30,"unit":"minutes"},"time_zone":"Europe/Berlin","strict":true,"active":false`
	if got := do(0, "", "policy get a:b --json"); !strings.Contains(got, kept) {
		t.Errorf("the policy is %s", got)
	}
	do(0, "changed", "policy set a:b --clear suppress --strict=false --window campaign --starts-at 2027-03-01 --ends-at 2027-03-09T00:00")
	if got := do(0, "2027-03-01T00:00:00+01:00", "policy get a:b --json"); strings.Contains(got, "suppress") || strings.Contains(got, "strict") {
		t.Errorf("the policy is %s", got)
	}
	do(1, "say what to change", "policy set a:b")
	do(1, "--clear takes max, window", "policy set a:b --clear zone")
	do(1, "both given and cleared", "policy set a:b --clear max --max 2")
	do(1, "max_impression_count", "policy set a:b --max 0")

	do(0, "created", "package put a.example 1 a:b c:d --play-window 4h --paused")
	do(0, "-> c:d e:f, play window 4h, paused", "package set a.example 1 --add-label e:f --remove-label a:b")
	do(0, "-> x:y, paused", "package set a.example 1 x:y --clear play-window")
	do(1, "does not have a:b", "package set a.example 1 --remove-label a:b")
	do(0, "created", "package put a.example 2 a:b")
	if got := do(0, "x:y", "package list --paused"); strings.Contains(got, "a:b") {
		t.Errorf("the paused packages are %s", got)
	}
}

func TestAnExportOfAnEarlierRevisionRollsBack(t *testing.T) {
	startStack(t)
	run(t, 0, "revision 1", "policy", "put", "a:b", "--max", "5", "--window", "1d")
	first := run(t, 0, "a:b", "export")
	run(t, 0, "revision 2", "policy", "set", "a:b", "--max", "2")
	run(t, 0, "revision 3", "package", "put", "a.example", "1", "a:b")
	if history := strings.Join(strings.Fields(run(t, 0, "", "history", "a:b")), " "); !strings.Contains(history, "admin put policy a:b 5 per 1d 2 per 1d") {
		t.Errorf("the history is %s", history)
	}
	run(t, 1, "from 0 to 3", "export", "--revision", "4")
	path := servers.WriteFile(t, "catalog.yaml", run(t, 0, "a:b", "export", "--revision", "1"))
	run(t, 0, "--if-revision 3", "apply", "--prune", "--dry-run", path)

	run(t, 0, "revision 4", "policy", "pause", "a:b")
	run(t, 1, "policy a:b was changed after", "apply", "--prune", "--if-revision", "3", path)
	run(t, 0, "changed 1, deleted 1", "apply", "--prune", "--if-revision", "4", path)
	if now := run(t, 0, "a:b", "export"); now != first {
		t.Errorf("the catalog is %s", now)
	}
}
