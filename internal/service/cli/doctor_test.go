package cli_test

import (
	"testing"

	"example.com/capline/internal/service/dev"
)

func TestDoctorAsksForAValkeyOfEveryDeploymentButDevInMemory(t *testing.T) {
	stack := startStack(t)
	run(t, 0, "keeps its logs in memory", "doctor")
	// As after `eval "$(capline dev-settings)"`.
	for name, value := range stack.Settings {
		t.Setenv(name, value)
	}
	run(t, 0, "keeps its logs in memory", "doctor")
	t.Setenv(dev.AdminURL, "https://capline.example")
	run(t, 1, "CAPLINE_VALKEY_URL is not set", "doctor")
}
