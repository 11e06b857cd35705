package release

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/internal/engine/capfire"
	"example.com/capline/internal/engine/count"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/kafka/counter"
	"example.com/capline/internal/ops/replay"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// releasedLineage is that of the release's Valkey, as the bookmark and the committed offsets name it.
const releasedLineage = "6f494c2cb3c9950c"

func lineage(name string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return name, nil }
}

// broker serves the dev folder's topics, with no program running. It first
// expires offsets after ten minutes and records after an hour, so their age does not matter here.
type broker struct {
	*kafka.Cluster
	t *testing.T
}

func releasedBroker(t *testing.T) broker {
	t.Helper()
	server, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.DataDir(filepath.Join(releasedFolder(t), "kafka")))
	testkit.Check(t, err)
	t.Cleanup(server.Close)
	cluster, err := kafka.Connect(t.Context(), stream.Config{Brokers: server.ListenAddrs()}, zap.NewNop(), nil)
	testkit.Check(t, err)
	t.Cleanup(cluster.Close)
	return broker{cluster, t}
}

func (b broker) records(topic stream.Topic) (records []*kgo.Record) {
	b.t.Helper()
	ranges, err := b.Ranges(b.t.Context(), topic)
	testkit.Check(b.t, err)
	testkit.Check(b.t, b.Read(b.t.Context(), topic, ranges, func(_ context.Context, batch *kafka.Batch) error {
		records = append(records, batch.Records...)
		return nil
	}))
	return records
}

func decoded[E any](b broker, topic stream.Topic, decode func(*event.Decoder, []byte, event.Format) (E, error)) (events []E) {
	b.t.Helper()
	for _, r := range b.records(topic) {
		e, err := decode(new(event.Decoder), r.Value, kafka.FormatOf(r))
		testkit.Check(b.t, err)
		events = append(events, e)
	}
	return events
}

func (b broker) changes() []catalog.Change {
	return decoded(b, stream.PolicyChanges, (*event.Decoder).Change)
}

func TestEveryKindOfChangeReads(t *testing.T) {
	put := func(label policy.Label, p policy.Policy) catalog.Change {
		return catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: p}
	}
	berlinDaily := func(most int) policy.Policy {
		return policy.Policy{Max: most, Window: policy.Window{Interval: 1, Unit: policy.Days}, Suppress: policy.Window{Interval: 30, Unit: policy.Minutes}, TimeZone: "Europe/Berlin"}
	}
	// The five before these are the example catalog.
	want := []catalog.Change{
		put("campaign:1", policy.Policy{Max: 3, Window: policy.Window{Interval: 1, Unit: policy.Campaign}, StartsAt: campaignStart, EndsAt: campaignEnd}),
		put("advertiser:1", berlinDaily(3)),
		put("campaign:3", policy.Policy{Max: 1, Window: policy.Window{Interval: 2, Unit: policy.Weeks}, Status: policy.StatusOf(false)}),
		testkit.Register(1, "campaign:1"), testkit.Register(2, "advertiser:1"), testkit.Register(3, "campaign:3"),
		{Kind: catalog.DeletePackage, Package: catalog.Package{Ref: catalog.Ref{Seller: "https://seller-b.example/", ID: "pkg-B"}}},
		{Kind: catalog.DeletePolicy, Label: "advertiser:13"},
		put("advertiser:1", berlinDaily(2)),
		{Kind: catalog.Erase, Identities: []identity.Key{erased}},
		{Kind: catalog.Repair},
	}
	got := releasedBroker(t).changes()
	for i := range got {
		expectDuringTheRun(t, got[i].At)
		got[i].At = 0
	}
	expect(t, "the changes", got[5:], want)
}

// expectDuringTheRun checks a time that the release took from its clock.
func expectDuringTheRun(t *testing.T, millis int64) {
	t.Helper()
	expect(t, "the hour of a record", time.UnixMilli(millis).UTC().Truncate(time.Hour), three.Add(-time.Hour))
}

func TestExposuresRead(t *testing.T) {
	events := decoded(releasedBroker(t), stream.Exposures, (*event.Decoder).Exposure)
	expect(t, "the number of events", len(events), 216)
	byID := map[string]event.Exposure{}
	for _, e := range events {
		byID[e.ID] = e
	}
	fromProducer := impression("a-3", 120, pkg1, a1, a2)
	fromProducer.Nonce = "0000000000000003"
	expect(t, "a producer's event", byID["a-3"], fromProducer)
	for _, id := range []string{"over-http", "from-edge"} {
		expectDuringTheRun(t, byID[id].At)
		expect(t, "ingest's event", byID[id], event.Exposure{ID: id, At: byID[id].At, Package: pkg1, Identities: []identity.Key{visitor}, Nonce: "b4a90839b5ed25a0", Country: "US"})
	}
}

func TestEveryTypeOfCapEventReads(t *testing.T) {
	events := decoded(releasedBroker(t), stream.CapFires, (*event.Decoder).Cap)
	for _, want := range []event.Cap{
		{Type: event.Fire, Identity: a2, Revision: 13, Caps: []policy.Cap{{Label: "campaign:1", Until: campaignEnd.Unix()}}},
		{Type: event.Extend, Identity: daily, Revision: 14, Caps: []policy.Cap{{Label: "advertiser:1", Until: berlinMidnight.Unix()}}},
		{Type: event.Delete, Identity: erased, Revision: 15},
	} {
		if !slices.ContainsFunc(events, func(e event.Cap) bool { return fmt.Sprint(e) == fmt.Sprint(want) }) {
			t.Errorf("%v is not among %v", want, events)
		}
	}
}

// releasedPixel returns the pixel's URL with an impression id.
func releasedPixel(t *testing.T, id string) string {
	t.Helper()
	return strings.Replace(strings.TrimSpace(string(fixture(t, "pixel.txt"))), "{IMPRESSION_ID}", id, 1)
}

func TestASealedPixelReads(t *testing.T) {
	pixels := decoded(releasedBroker(t), stream.Pixels, (*event.Decoder).Pixel)
	expectDuringTheRun(t, pixels[0].At)
	expect(t, "the pixels", pixels, []event.Pixel{{ID: "request-1", URL: releasedPixel(t, "from-edge"), At: pixels[0].At}})
}

func TestADeadLetterKeepsItsRecordReasonAndOrigin(t *testing.T) {
	b := releasedBroker(t)
	expect(t, "the dead letters", decoded(b, stream.DeadLetters, (*event.Decoder).Exposure),
		[]event.Exposure{{ID: "dead-letter", At: 1798873000, Package: pkg1, Identities: []identity.Key{a1}}})
	letter := b.records(stream.DeadLetters)[0]
	reason, _ := kafka.Header(letter, kafka.HeaderReason)
	expect(t, "its reason", reason, "too_old")
	origin := kafka.OriginOf(letter)
	expectDuringTheRun(t, origin.Timestamp.UnixMilli())
	expect(t, "its origin", origin, kafka.Origin{Topic: "capline.exposures", Partition: 0, Offset: 211, Timestamp: origin.Timestamp})
}

func TestACommittedOffsetIsStillRead(t *testing.T) {
	b := releasedBroker(t)
	committed, err := b.Committed(t.Context(), stream.Exposures, "exposure-worker")
	testkit.Check(t, err)
	expect(t, "the offset of partition 0", committed[0], 214)
}

func TestAReplayThatWasCutOffGoesOnFromItsBookmark(t *testing.T) {
	b, memory := releasedBroker(t), releasedStore(t)
	feed, err := b.Catalog(t.Context())
	testkit.Check(t, err)
	defer feed.Close()
	logs, caps := exposure.NewLogs(memory, logsConfig), capstate.New(memory)
	worker := count.New(logs, feed, capfire.New(caps, logs, feed, nil), nil)
	replayer := replay.Replayer{
		Kafka: b.Cluster, Counter: counter.New(worker, logs.Retention, nil),
		Retention: logsConfig.Retention, Notes: memory, Lineage: lineage(releasedLineage), Log: zap.NewNop(),
	}
	var reports []replay.Progress
	end, err := replayer.Run(t.Context(), replay.Options{Name: "..", Advanced: func(p replay.Progress) { reports = append(reports, p) }})
	testkit.Check(t, err)
	if first := reports[0]; !first.Resumed || first.Done != 6 || first.Total != 216 || first.Duplicates != 5 {
		t.Errorf("the replay began at %+v", first)
	}
	if end.Done != 216 || end.Counted != 0 || end.Rejected != 1 {
		t.Errorf("the replay ended at %+v", end)
	}
	expectCaps(t, caps, releasedCaps())
}
