package cli_test

import "testing"

func TestPoliciesAndPackagesAreManagedByName(t *testing.T) {
	startStack(t)
	run(t, 0, "created policy a:b: 5 per 1mo, cooldown 30m", "policy", "put", "a:b", "--max", "5", "--window", "1mo", "--suppress", "30m")
	run(t, 0, "cooldown 30m -> 2 per 120m", "policy", "put", "a:b", "--max", "2", "--window", "120m")
	run(t, 0, "unchanged", "policy", "put", "a:b", "--max", "2", "--window", "120 minutes")
	run(t, 1, "CAPLINE_RETENTION", "policy", "put", "a:b", "--max", "2", "--window", "3mo")
	run(t, 0, `"unit": "minutes"`, "policy", "get", "a:b", "--json")
	run(t, 0, "120m", "policy", "list")
	run(t, 0, "2 per 1d, for individuals, strict", "policy", "put", "a:b", "--max", "2", "--window", "1d", "--per", "Individuals", "--strict")
	run(t, 0, "individuals  yes", "policy", "get", "a:b")
	run(t, 0, "per: individuals", "export")
	run(t, 0, "strict: true", "export")
	run(t, 1, "share a household", "policy", "put", "a:b", "--max", "2", "--window", "1d", "--per", "households")
	run(t, 1, "--no-labels", "package", "put", "s.example", "007")
	run(t, 0, "007: a:b c:d", "package", "put", "s.example", "007", "a:b,", "c:d")
	run(t, 0, "is paused", "package", "pause", "s.example", "007")
	run(t, 0, "007      paused  a:b c:d", "package", "list", "--label", "c:d")
	run(t, 0, "deleted", "package", "delete", "s.example", "007")
	run(t, 1, "has no package 007", "package", "get", "s.example", "007")
	run(t, 0, "deleted", "policy", "delete", "a:b")
	run(t, 0, "delete policy a:b", "history", "--limit", "1")
	run(t, 1, "token is missing or wrong", "policy", "list", "--admin-token", "another")
}
