package cli_test

import (
	"strings"
	"testing"

	"example.com/capline/internal/service/dev"
)

func TestTheDemoWalksBothScenariosWhateverTheEnvironmentSays(t *testing.T) {
	t.Setenv(dev.ValkeyURL, "not a URL")
	out := run(t, 0, "Both scenarios hold", "demo")
	if accepted, capped := strings.Count(out, "accepted\n"), strings.Count(out, "capped\n"); accepted != 16 || capped != 5 {
		t.Errorf("%d pixels and %d caps in:\n%s", accepted, capped, out)
	}
}
