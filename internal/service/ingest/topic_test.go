package ingest_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
	"example.com/capline/pkg/tmpx"
)

func (e *edge) produce(records ...*kgo.Record) {
	publisher := must.Get(e.kafka.Publisher(""))
	defer publisher.Close()
	want := e.total("pixels_total", "topic") + len(records)
	check(e.t, publisher.Publish(e.t.Context(), stream.Pixels, records...))
	await(e.t, "the pixels are handled", func() bool { return e.total("pixels_total", "topic") == want })
}

func sealedPixel(id, url string, at time.Time) *kgo.Record {
	return &kgo.Record{Value: (&event.Pixel{ID: id, URL: url, At: at.UnixMilli()}).Append(nil)}
}

func TestPixelsTopicCountsAsHTTPDoesAndSetsRefusalsAside(t *testing.T) {
	t.Parallel()
	e, at, good := start(t, ingest.Config{}), time.Now().Add(-time.Second), tag+"&amp;tmpx="+token
	e.produce(
		sealedPixel("a", good, at),
		&kgo.Record{
			Value:   fmt.Appendf(nil, `{"v":1,"id":"a","url":%q,"at":%d}`, good, at.UnixMilli()),
			Headers: []kgo.RecordHeader{{Key: "content-type", Value: []byte("application/json")}},
		},
		sealedPixel("", good, at), sealedPixel("", good, at),
		sealedPixel("", good+"&idem=k", at), sealedPixel("", good+"&idem=k", at),
		sealedPixel("b", tag+"&imp_id=1", at),
		sealedPixel("c", "/imp?seller=ads.example&pkg=p&tmpx="+token, at),
		sealedPixel("d", good, at.Add(time.Hour)),
		&kgo.Record{Value: []byte("not a pixel")},
	)
	if exposures := e.exposures(); len(exposures) != 7 || e.distinctIDs() != 5 || exposures[0].At != at.UnixMilli() {
		t.Errorf("got %+v", exposures)
	}
	await(t, "the dead letters are written", func() bool { return len(e.records(stream.DeadLetters)) == 3 })
	var reasons []string
	for _, r := range e.records(stream.DeadLetters) {
		reason, _ := kafka.Header(r, kafka.HeaderReason)
		reasons = append(reasons, reason)
	}
	if slices.Sort(reasons); !slices.Equal(reasons, []string{"in_future", "malformed", "missing_signature"}) {
		t.Errorf("the reasons are %v", reasons)
	}
	got := []int{e.total("received_total", "topic"), e.total("pixels_total", "accepted"), e.total("pixels_total", "context_only"), e.total("refusals_total")}
	if !slices.Equal(got, []int{10, 6, 1, 3}) {
		t.Errorf("received, accepted, context-only and refused are %v", got)
	}
}

func TestDeadLetterThatIsRedrivenTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	e, late := start(t, ingest.Config{}), must.Get(tmpx.GenerateKey("late", time.Now()))
	e.produce(sealedPixel("", tag+"&tmpx="+seal(late), time.Now()))
	await(t, "the pixel is a dead letter", func() bool { return len(e.records(stream.DeadLetters)) == 1 })

	check(t, must.Get(tmpx.NewKeySet(late)).WriteFile(e.keyFile))
	await(t, "the key is loaded", func() bool { return e.logs.FilterMessage("reloaded a file").Len() > 0 })
	letter := e.records(stream.DeadLetters)[0]
	e.produce(&kgo.Record{Value: letter.Value, Headers: letter.Headers}, &kgo.Record{Value: letter.Value, Headers: letter.Headers})
	if len(e.exposures()) != 2 || e.distinctIDs() != 1 {
		t.Errorf("got %+v", e.exposures())
	}
}

// An alert on increase() misses the first dead letters of a series that they create.
func TestEveryReasonForADeadLetterHasASeriesFromTheStart(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{})
	e.get(tag) // It is answered once ingest runs.
	for _, reason := range []string{"malformed", "unknown_kid", "bad_signature", "expired_token"} {
		if total, series := e.sum("capline_consumer_dead_letters_total", reason); total != 0 || series != 1 {
			t.Errorf("%s has %d series, which count %d", reason, series, total)
		}
	}
}
