package kafka_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

func (k *broker) catalog() *kafka.Catalog {
	k.t.Helper()
	feed, err := k.Catalog(k.t.Context())
	check(k.t, err)
	k.t.Cleanup(feed.Close)
	return feed
}

func put(label policy.Label) catalog.Change {
	return catalog.Change{Kind: catalog.PutPolicy, At: time.Now().UnixMilli(), Label: label,
		Policy: policy.Policy{Max: 1, Window: policy.Window{Interval: 1, Unit: policy.Days}}}
}

func encoded(change catalog.Change) string { return string(event.AppendChange(nil, change)) }

func labelsOf(snapshot *catalog.Snapshot) (labels []policy.Label) {
	for label := range snapshot.Policies("") {
		labels = append(labels, label)
	}
	return labels
}

func TestSyncHoldsEveryChangeThatAnyoneHasMade(t *testing.T) {
	k := startKafka(t)
	writer, reader := k.catalog(), k.catalog()
	for n := range catalog.Revision(20) {
		revision, err := writer.Append(t.Context(), put("campaign:1"), put("campaign:2"))
		check(t, err)
		synced, err := reader.Sync(t.Context())
		check(t, err)
		if want := 2 * (n + 1); revision != want || synced.Revision() != want || writer.Snapshot().Revision() != want {
			t.Fatalf("want revision %d: Append gave %d, its feed has %d, and the other %d", want, revision, writer.Snapshot().Revision(), synced.Revision())
		}
	}
	if opened := k.catalog().Snapshot(); opened.Revision() != 40 {
		t.Errorf("a new feed starts at revision %d", opened.Revision())
	}
}

func TestJunkAndAbortedChangesTakeARevisionAndHaveNoEffect(t *testing.T) {
	k := startKafka(t)
	feed := k.catalog()
	k.produce(stream.PolicyChanges, 0, "junk", encoded(put("campaign:1")), "", encoded(put("not a label")))
	k.transact(stream.PolicyChanges, kgo.TryCommit, encoded(put("campaign:2")))
	k.transact(stream.PolicyChanges, kgo.TryAbort, encoded(put("campaign:3")))

	snapshot, err := feed.Sync(t.Context())
	check(t, err)
	if labels := labelsOf(snapshot); snapshot.Revision() != 8 || !slices.Equal(labels, []policy.Label{"campaign:1", "campaign:2"}) {
		t.Errorf("revision %d has %v", snapshot.Revision(), labels)
	}
	history, err := feed.History(t.Context(), 2, 100)
	check(t, err)
	if len(history) != 1 || history[0].Label != "campaign:2" || history[0].Revision != 5 {
		t.Errorf("the history after revision 2 is %+v", history)
	}
}

func TestChangeFromTheFarFutureDoesNotHoldBackLaterOnes(t *testing.T) {
	feed := startKafka(t).catalog()
	wild := put("campaign:1")
	wild.At = time.Now().AddDate(1, 0, 0).UnixMilli()
	_, err := feed.Append(t.Context(), wild)
	check(t, err)
	history, err := feed.History(t.Context(), 0, 1)
	check(t, err)
	if at := time.UnixMilli(history[0].At); time.Until(at) > event.MaxClockSkew {
		t.Errorf("it takes effect at %s", at)
	}
}

func TestSyncRefusesATopicThatWasMadeAnew(t *testing.T) {
	k := startKafka(t)
	feed := k.catalog()
	_, err := feed.Append(t.Context(), put("campaign:1"))
	check(t, err)
	check(t, k.fake.DeleteTopic(k.Name(stream.PolicyChanges)))
	k.createTopics()
	if _, err := feed.Sync(t.Context()); err == nil || !strings.Contains(err.Error(), "made anew") {
		t.Errorf("Sync says: %v", err)
	}
}

func TestWaitForARevisionEndsWithItsContextOrItsFeed(t *testing.T) {
	feed := startKafka(t).catalog()
	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := feed.Await(ended, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("after its context: %v", err)
	}
	feed.Close()
	if _, err := feed.Await(t.Context(), 1); !errors.Is(err, kgo.ErrClientClosed) {
		t.Errorf("after Close: %v", err)
	}
}
