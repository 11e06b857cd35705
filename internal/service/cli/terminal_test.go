package cli_test

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"example.com/capline/internal/service/cli"
	"example.com/capline/internal/testing/servers"
)

func TestJSONKeepsUsersTextWholeAndUnableToSteerATerminal(t *testing.T) {
	t.Setenv("CAPLINE_DEV_DIR", t.TempDir())
	const field = "a\u009b2J\u202eb\x7f"
	out := run(t, 1, "is not a field", "validate", "--json", servers.WriteFile(t, "catalog.json", `{"`+field+`":1}`))
	var result struct{ Problems []struct{ Field string } }
	if err := json.Unmarshal([]byte(out), &result); err != nil || len(result.Problems) != 1 || result.Problems[0].Field != field || strings.ContainsAny(out, "\u009b\u202e\x7f") {
		t.Errorf("got %+q (%v)", out, err)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAResultThatCannotBeWrittenIsAFailure(t *testing.T) {
	path := useNewKeys(t)
	for _, args := range [][]string{{"tmpx", "encode", "rampid:abc"}, {"keys", "generate"}, {"keys", "generate", path}, {"import", "-", "--dry-run", "--json"}} {
		var remarks strings.Builder
		if status := cli.Run(t.Context(), args, strings.NewReader(""), fullDisk{}, &remarks); status != 1 || !strings.Contains(remarks.String(), "no space") {
			t.Errorf("%v: status %d: %s", args, status, &remarks)
		}
	}
}
