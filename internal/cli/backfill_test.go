package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/dev"
	"example.com/capline/internal/testkit"
	"example.com/capline/pkg/playlog"
	"example.com/capline/pkg/stream"
)

func backfillStack(t *testing.T) *dev.Stack {
	folder := t.TempDir()
	t.Setenv("CAPLINE_DEV_DIR", folder)
	return testkit.StartIn(t, dev.Folder(folder))
}

func TestImportCountsGoodRowsOnceAndListsBadOnes(t *testing.T) {
	stack := backfillStack(t)
	if err := stack.AddExample(t.Context()); err != nil {
		t.Fatal(err)
	}
	token, now := edgeRun(t, 0, ".", "tmpx", "encode", "rampid:abc"), time.Now().Unix()
	path := filepath.Join(t.TempDir(), "plays.csv")
	text := fmt.Sprintf("Play, start;seller;pkg;tmpx\n%[1]d;%[3]s\n%[2]d;%[3]s\n\x1b[2J;%[3]s\n1.8E+9;%[3]s\n", now, now-1, "seller-a.example;pkg-42;"+token)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	published := func() int64 {
		ranges, err := stack.Kafka.Ranges(t.Context(), stream.Exposures)
		if err != nil {
			t.Fatal(err)
		}
		return ranges.Len()
	}
	edgeRun(t, 1, "--column time=NAME", "import", path)
	args := []string{"import", path, "--column", "time=Play, start"}
	listed := edgeRun(t, 1, "refused 2 of 4 rows", append(args, "--dry-run")...)
	if !strings.Contains(listed, "line 5: rounded_number") || !strings.Contains(listed, "would import") || strings.Contains(listed, "\x1b") || published() != 0 {
		t.Errorf("a dry run published %d events, and printed:\n%s", published(), listed)
	}

	edgeRun(t, 1, "imported", args...)
	var result struct {
		playlog.Report
		Refusals []playlog.Refusal
		Complete bool
	}
	if err := json.Unmarshal([]byte(edgeRun(t, 1, "refusals", append(args, "--json")...)), &result); err != nil ||
		result.Imported != 2 || len(result.Refusals) != 2 || result.Reasons[playlog.BadTime] != 1 || !result.Complete {
		t.Errorf("got %+v (%v)", result, err)
	}
	if err := stack.Settle(t.Context()); err != nil || published() != 4 {
		t.Fatalf("%d events were published (%v)", published(), err)
	}
	if shown := edgeRun(t, 0, "IMPRESSIONS", "inspect", "rampid:abc"); !regexp.MustCompile(`rampid:abc +\w{32} +2\n`).MatchString(shown) {
		t.Errorf("two plays, imported twice, are:\n%s", shown)
	}
	if empty := edgeRun(t, 0, `"imported":0`, "import", "-", "--json"); !json.Valid([]byte(empty)) {
		t.Errorf("this is not JSON: %s", empty)
	}
}

func TestADeadLetterIsListedShownAndRedrivenToTheWorker(t *testing.T) {
	stack := backfillStack(t)
	edgeRun(t, 0, "no dead letters", "dead-letters", "list")
	// The edge's clock was an hour behind when it stamped the record.
	value := fmt.Appendf(nil, `{"v":1,"impression_id":"a","at":%d,"seller_agent_url":"seller-a.example","package_id":"pkg-late",
		"identities":["140f39b05a2d9de451b9b7ad2d1f4a26"]}`, time.Now().UnixMilli())
	settle := func(err error) {
		if err != nil || stack.Settle(t.Context()) != nil {
			t.Fatal("the stack did not settle: ", err)
		}
	}
	settle(stack.Publisher.Publish(t.Context(), stream.Exposures,
		&kgo.Record{Value: value, Timestamp: time.Now().Add(-time.Hour), Headers: []kgo.RecordHeader{{Key: "content-type", Value: []byte("application/json")}}},
		&kgo.Record{Value: []byte("no event")}))

	edgeRun(t, 0, "in_future", "dead-letters", "list")
	if shown := edgeRun(t, 0, "pkg-late", "dead-letters", "show", "--reason", "in_future"); strings.Contains(shown, "140f39b0") {
		t.Errorf("the identity is shown unasked:\n%s", shown)
	}
	edgeRun(t, 0, `"no event"`, "dead-letters", "show", "--reveal")
	edgeRun(t, 0, "sent  2  to exposures", "dead-letters", "redrive")
	settle(nil)
	if left := edgeRun(t, 0, "1  already redriven", "dead-letters", "redrive"); !strings.Contains(left, "1  failed again") {
		t.Errorf("the second redrive says:\n%s", left)
	}
	edgeRun(t, 0, "registered", "inspect", "140f39b05a2d9de451b9b7ad2d1f4a26")
}
