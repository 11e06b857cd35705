package cli_test

import "testing"

func TestReplayNamesWhatIsWrongWithItsPeriod(t *testing.T) {
	t.Setenv("CAPLINE_DEV_DIR", t.TempDir())
	run(t, 2, "it has no offset", "replay", "--from", "2027-01-31 08:00")
	run(t, 1, "--to must be after --from", "replay", "--from", "2h", "--to", "2020-01-31")
	run(t, 1, "CAPLINE_VALKEY_URL is not set", "replay", "--from", "2027-01-31T08:00:00+01:00")
}

func TestReplaySaysThatDevHasNothingToRestore(t *testing.T) {
	startStack(t)
	run(t, 1, "rebuilds them from the topics at each start", "replay")
}
