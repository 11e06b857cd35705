package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/stream"
)

func TestADeadLetterIsListedShownAndRedrivenToTheWorker(t *testing.T) {
	stack := startStack(t)
	run(t, 0, "no dead letters", "dead-letters", "list")
	// The edge's clock was an hour behind when it stamped the record.
	value := fmt.Appendf(nil, `{"v":1,"impression_id":"a","at":%d,"seller_agent_url":"seller-a.example","package_id":"pkg-late",
		"identities":["140f39b05a2d9de451b9b7ad2d1f4a26"]}`, time.Now().UnixMilli())
	awaitCaughtUp := func(err error) {
		if err != nil || stack.AwaitCaughtUp(t.Context()) != nil {
			t.Fatal("the stack did not catch up: ", err)
		}
	}
	awaitCaughtUp(stack.Publisher.Publish(t.Context(), stream.Exposures,
		&kgo.Record{Value: value, Timestamp: time.Now().Add(-time.Hour), Headers: []kgo.RecordHeader{{Key: "content-type", Value: []byte("application/json")}}},
		&kgo.Record{Value: []byte("no event")}))

	run(t, 0, "in_future", "dead-letters", "list")
	if shown := run(t, 0, "pkg-late", "dead-letters", "show", "--reason", "in_future"); strings.Contains(shown, "140f39b0") {
		t.Errorf("the identity is shown unasked:\n%s", shown)
	}
	run(t, 0, `"no event"`, "dead-letters", "show", "--reveal")
	run(t, 0, "sent  2  to exposures", "dead-letters", "redrive")
	awaitCaughtUp(nil)
	if left := run(t, 0, "1  already redriven", "dead-letters", "redrive"); !strings.Contains(left, "1  failed again") {
		t.Errorf("the second redrive says:\n%s", left)
	}
	run(t, 0, "registered", "inspect", "140f39b05a2d9de451b9b7ad2d1f4a26")
}
