package kafka_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
)

func TestReadGivesExactlyItsRangesAndUsesThemUp(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "a", "b", "c", "d")
	k.produce(topic, 1, "e", "f")
	ranges := kafka.Ranges{0: {Start: 1, End: 3}, 1: {Start: 1, End: 2}}
	got := valuesOf(k.read(topic, ranges))
	if slices.Sort(got); !slices.Equal(got, []string{"b", "c", "f"}) || ranges.Len() != 0 {
		t.Errorf("read %q, and left %v", got, ranges)
	}
}

func TestReadLeavesOutAbortedRecordsAndEndsAtAMarker(t *testing.T) {
	k := startKafka(t)
	k.transact(topic, kgo.TryAbort, "aborted")
	k.transact(topic, kgo.TryCommit, "kept")
	k.transact(topic, kgo.TryAbort, "aborted")
	if got := valuesOf(k.read(topic, k.ranges(topic))); !slices.Equal(got, []string{"kept"}) {
		t.Errorf("read %q", got)
	}
}

func TestReadPassesOverWhatKafkaHasDeleted(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "deleted", "kept")
	k.produce(topic, 1, "deleted")
	ranges := k.ranges(topic)
	for partition := range int32(2) {
		check(t, k.fake.DeleteRecords(k.Name(topic), partition, 1))
	}
	if got := valuesOf(k.read(topic, ranges)); !slices.Equal(got, []string{"kept"}) {
		t.Errorf("read %q", got)
	}
}

func TestReadEndsAtItsHandlersError(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "a")
	failure := errors.New("the disk is full")
	if err := k.Read(t.Context(), topic, k.ranges(topic), func(context.Context, *kafka.Batch) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("Read says: %v", err)
	}
}

func TestRangesSinceStartAtEachPartitionsFirstRecordOfThatTime(t *testing.T) {
	k := startKafka(t)
	now := time.Now().Truncate(time.Millisecond)
	first, second := k.records(topic, 0, "old", "recent"), k.records(topic, 1, "old")
	first[0].Timestamp, first[1].Timestamp, second[0].Timestamp = now.Add(-time.Hour), now, now.Add(-time.Hour)
	check(t, k.producer.ProduceSync(t.Context(), append(first, second...)...).FirstErr())

	ranges, firsts, err := k.RangesSince(t.Context(), topic, now.Add(-time.Minute))
	check(t, err)
	if !maps.Equal(ranges, kafka.Ranges{0: {Start: 1, End: 2}, 1: {Start: 1, End: 1}}) || len(firsts) != 1 || !firsts[0].Equal(now) {
		t.Errorf("ranges %v, first records at %v", ranges, firsts)
	}
}
