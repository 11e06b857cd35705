package count_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/stream"
)

func TestEveryRecordIsInExactlyOneMetric(t *testing.T) {
	stack := testkit.Start(t)
	testkit.Change(t, stack.Backends, testkit.Limit("campaign:1", 3), testkit.Register(1, "campaign:1"))
	damaged := testkit.Key(2, 0)
	testkit.Check(t, stack.LogStore.Put(t.Context(), "user:exposures:"+damaged.String(), []byte("not a log"), time.Now().Unix()+600))

	user, now := []identity.Key{testkit.Key(1, 0)}, time.Now().UnixMilli()
	const token = "0102030405060708"
	usable := []event.Exposure{
		{ID: "a", At: now - 400_000, Package: testkit.Package(1), Identities: user, Nonce: token},
		{ID: "b", At: now - 399_000, Package: testkit.Package(1), Identities: user, Nonce: token},
		{ID: "b", At: now - 398_000, Package: testkit.Package(1), Identities: user, Nonce: token},
		{ID: "replayed", At: now, Package: testkit.Package(1), Identities: user, Nonce: token},
		{ID: "c", At: now, Package: testkit.Package(1), Identities: user},
		{ID: "context", At: now, Package: testkit.Package(1)},
		{ID: "unregistered", At: now, Package: testkit.Package(2), Identities: user},
		{ID: "a stranger's", At: now, Package: catalog.Ref{Seller: "https://stranger.example/", ID: "x"}, Identities: user},
	}
	testkit.Produce(t, stack.Backends, usable...)
	testkit.Produce(t, stack.Backends,
		event.Exposure{ID: "in seconds", At: now / 1000, Package: testkit.Package(1), Identities: user},
		event.Exposure{ID: "damaged log", At: now, Package: testkit.Package(1), Identities: []identity.Key{damaged}})
	testkit.Check(t, stack.Publisher.Publish(t.Context(), stream.Exposures, &kgo.Record{Value: []byte("junk")}))
	if entries := testkit.ExpectRule(t, stack.Backends, usable); entries != 1 {
		t.Errorf("%d entries", entries)
	}

	metrics := scrape(t, stack.OpsURL+"/metrics")
	for _, line := range []string{
		`capline_consumer_records_total{topic="exposures"} 11`,
		`capline_exposure_worker_events_total{outcome="counted"} 5`,
		`capline_exposure_worker_events_total{outcome="duplicate"} 1`,
		`capline_exposure_worker_events_total{outcome="replay"} 1`,
		`capline_exposure_worker_events_total{outcome="context_only"} 1`,
		`capline_exposure_worker_events_total{outcome="dead_letter"} 3`,
		`capline_consumer_dead_letters_total{reason="malformed",topic="exposures"} 1`,
		`capline_consumer_dead_letters_total{reason="too_old",topic="exposures"} 1`,
		`capline_consumer_dead_letters_total{reason="unreadable_log",topic="exposures"} 1`,
		`capline_exposure_worker_unregistered_total{seller="https://seller-a.example/"} 1`,
		`capline_exposure_worker_unregistered_total{seller="unknown"} 1`,
	} {
		if !strings.Contains(metrics, "\n"+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	if strings.Contains(metrics, "stranger") {
		t.Error("an event has made a label value")
	}
	letters, err := stack.Kafka.Ranges(t.Context(), stream.DeadLetters)
	if testkit.Check(t, err); letters.Len() != 3 {
		t.Errorf("%d dead letters", letters.Len())
	}
}

func scrape(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	testkit.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	testkit.Check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Check(t, err)
	return string(body)
}
