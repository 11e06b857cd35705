package cli_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/ops/playlog"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/stream"
)

func TestImportCountsGoodRowsOnceAndListsBadOnes(t *testing.T) {
	stack := startExample(t)
	token, now := run(t, 0, ".", "tmpx", "encode", "rampid:abc"), time.Now().Unix()
	text := fmt.Sprintf("Play, start;seller;pkg;tmpx\n%[1]d;%[3]s\n%[2]d;%[3]s\n\x1b[2J;%[3]s\n1.8E+9;%[3]s\n", now, now-1, "seller-a.example;pkg-42;"+token)
	path := servers.WriteFile(t, "plays.csv", text)
	published := func() int64 {
		ranges, err := stack.Kafka.Ranges(t.Context(), stream.Exposures)
		if err != nil {
			t.Fatal(err)
		}
		return ranges.Len()
	}
	run(t, 1, "--column time=NAME", "import", path)
	args := []string{"import", path, "--column", "time=Play, start"}
	listed := run(t, 1, "refused 2 of 4 rows", append(args, "--dry-run")...)
	if !strings.Contains(listed, "line 5: rounded_number") || !strings.Contains(listed, "would import") || strings.Contains(listed, "\x1b") || published() != 0 {
		t.Errorf("a dry run published %d events, and printed:\n%s", published(), listed)
	}

	run(t, 1, "imported", args...)
	var result struct {
		playlog.Report
		Refusals []playlog.Refusal
		Complete bool
	}
	if err := json.Unmarshal([]byte(run(t, 1, "refusals", append(args, "--json")...)), &result); err != nil ||
		result.Imported != 2 || len(result.Refusals) != 2 || result.Reasons[playlog.BadTime] != 1 || !result.Complete {
		t.Errorf("got %+v (%v)", result, err)
	}
	if err := stack.AwaitCaughtUp(t.Context()); err != nil || published() != 4 {
		t.Fatalf("%d events were published (%v)", published(), err)
	}
	if shown := run(t, 0, "IMPRESSIONS", "inspect", "rampid:abc"); !regexp.MustCompile(`rampid:abc +\w{32} +2\n`).MatchString(shown) {
		t.Errorf("two plays, imported twice, are:\n%s", shown)
	}
	if empty := run(t, 0, `"imported":0`, "import", "-", "--json"); !json.Valid([]byte(empty)) {
		t.Errorf("this is not JSON: %s", empty)
	}
}
