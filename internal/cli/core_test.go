package cli_test

import (
	"strings"
	"testing"

	"example.com/capline/internal/dev"
)

func TestTheDemoWalksBothScenariosWhateverTheEnvironmentSays(t *testing.T) {
	t.Setenv(dev.ValkeyURL, "not a URL")
	out := edgeRun(t, 0, "Both scenarios hold", "demo")
	if accepted, capped := strings.Count(out, "accepted\n"), strings.Count(out, "capped\n"); accepted != 16 || capped != 5 {
		t.Errorf("%d pixels and %d caps in:\n%s", accepted, capped, out)
	}
}

func TestCommandsFindTheDevStackUnlessToldOfAnother(t *testing.T) {
	stack := backfillStack(t)
	edgeRun(t, 0, "export CAPLINE_ADMIN_URL="+stack.Settings[dev.AdminURL], "dev-settings")
	edgeRun(t, 0, "with the settings of `capline dev`", "policy", "list")
	edgeRun(t, 0, "exists", "topics", "create")
	tag := []string{"tag", "seller-a.example", "pkg-1"}
	edgeRun(t, 0, stack.Settings[dev.PixelURL], tag...)
	edgeRun(t, 2, dev.PixelSecret, append(tag, "--pixel-url", "https://px.example")...)
}

func TestReplayNamesWhatIsWrongWithItsPeriod(t *testing.T) {
	t.Setenv("CAPLINE_DEV_DIR", t.TempDir())
	edgeRun(t, 2, "it has no offset", "replay", "--from", "2027-01-31 08:00")
	edgeRun(t, 1, "--to must be after --from", "replay", "--from", "2h", "--to", "2020-01-31")
	edgeRun(t, 1, "CAPLINE_VALKEY_URL is not set", "replay", "--from", "2027-01-31T08:00:00+01:00")
}
