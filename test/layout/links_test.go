package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/capline/internal/testing/servers"
)

func TestProgramsAndLibrariesLinkOnlyWhatTheyNeed(t *testing.T) {
	const module, kafkaClient, valkeyClient = "example.com/capline/", "github.com/twmb/franz-go", "github.com/valkey-io/valkey-go"
	for packages, unwanted := range map[string][]string{
		"cmd/ingest":          {module + "internal/service/policyreeval", valkeyClient},
		"pkg/tracker":         {kafkaClient},
		"internal/engine/...": {kafkaClient},
		"pkg/adminclient":     {module + "internal/service", module + "internal/engine", kafkaClient, valkeyClient},
	} {
		for linked := range strings.FieldsSeq(servers.Output(t, exec.Command("go", "list", "-deps", module+packages))) {
			if slices.ContainsFunc(unwanted, func(prefix string) bool { return strings.HasPrefix(linked, prefix) }) {
				t.Errorf("%s links %s", packages, linked)
			}
		}
	}
}
