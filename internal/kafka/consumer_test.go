package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// outage fails a handler until it is over.
type outage struct {
	over     atomic.Bool
	failures atomic.Int32
}

func (o *outage) handle(context.Context, *kafka.Batch) error {
	if o.over.Load() {
		return nil
	}
	o.failures.Add(1)
	return errors.New("the store is away")
}

func (o *outage) awaitFailures(t *testing.T, n int32) {
	t.Helper()
	servers.Await(t, "the handler to fail", func() error {
		if failures := o.failures.Load(); failures < n {
			return fmt.Errorf("it has failed %d times", failures)
		}
		return nil
	})
}

func TestFailedBatchIsRetriedAndCommittedOnlyAfterSuccess(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "a", "b")
	k.produce(topic, 1, "c")
	var store outage
	m := k.join(kafka.ConsumerConfig{Handle: store.handle})
	// The waits between these add up to over a second, or two commits.
	store.awaitFailures(t, 6)
	if committed := k.committed(); committed[0]+committed[1] > 0 {
		t.Errorf("committed %v during the outage", committed)
	}
	store.over.Store(true)
	k.awaitHandled()
	m.await(counts{"a": 1, "b": 1, "c": 1})
}

func TestBatchesKeepToTheirLimitAndToEachPartitionsOrder(t *testing.T) {
	k := startKafka(t)
	for partition := range int32(2) {
		k.produce(topic, partition, make([]string, 500)...)
	}
	next := map[int32]int64{}
	m := k.join(kafka.ConsumerConfig{MaxBatch: 64, Handle: func(_ context.Context, batch *kafka.Batch) error {
		for _, r := range batch.Records {
			if r.Offset != next[r.Partition] || len(batch.Records) > 64 {
				t.Errorf("offset %d came in place of %d, in a batch of %d", r.Offset, next[r.Partition], len(batch.Records))
			}
			next[r.Partition] = r.Offset + 1
		}
		return nil
	}})
	m.await(counts{"": 1000})
}

func TestAbortedRecordsAreLeftOutAndMarkersAreCommittedPast(t *testing.T) {
	k := startKafka(t)
	k.transact(topic, kgo.TryCommit, "kept")
	k.transact(topic, kgo.TryAbort, "aborted")
	m := k.join(kafka.ConsumerConfig{})
	k.awaitHandled()
	m.await(counts{"kept": 1})
}

func TestFailedCommitIsMadeAgain(t *testing.T) {
	k := startKafka(t)
	fault := k.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.RebalanceInProgress, Count: 2})
	k.produce(topic, 0, "a")
	m := k.join(kafka.ConsumerConfig{})
	k.awaitHandled()
	m.await(counts{"a": 1})
	if fault.Hits() != 2 {
		t.Errorf("%d commits failed", fault.Hits())
	}
}

func TestStopFinishesAndCommitsTheBatchInHand(t *testing.T) {
	k := startKafka(t)
	begun, finish := make(chan struct{}), make(chan struct{})
	m := k.join(kafka.ConsumerConfig{Handle: func(ctx context.Context, _ *kafka.Batch) error {
		close(begun)
		<-finish
		return ctx.Err()
	}})
	k.produce(topic, 0, "a")
	<-begun
	m.cancel()
	close(finish)
	m.stop()
	if committed := k.committed(); committed[0] != 1 {
		t.Errorf("committed %v", committed)
	}
	if group := k.fake.GroupInfo(k.Group(program)); len(group.Members) > 0 {
		t.Error("the consumer has not left its group, so its partitions wait for its session to end")
	}
}

func TestBatchThatAStopAbandonsGoesToTheNextOwner(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "a")
	var store outage
	first := k.join(kafka.ConsumerConfig{Handle: store.handle, Resumable: true})
	store.awaitFailures(t, 1)
	first.stop()
	k.join(kafka.ConsumerConfig{}).await(counts{"a": 1})
}

func rejectAll(_ context.Context, batch *kafka.Batch) error {
	for _, r := range batch.Records {
		batch.Reject(r, fmt.Errorf("wrapped: %w", &event.Rejection{Reason: event.TooOld, Detail: "far too old"}))
	}
	return nil
}

func (k *broker) deadLetters() []*kgo.Record {
	k.t.Helper()
	k.awaitHandled()
	return k.read(stream.DeadLetters, k.ranges(stream.DeadLetters))
}

func headersOf(r *kgo.Record) map[string]string {
	headers := map[string]string{}
	for _, h := range r.Headers {
		headers[h.Key] += string(h.Value)
	}
	return headers
}

func TestDeadLetterIsTheRecordWithItsReasonAndItsFirstOrigin(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 1, "good")
	at := time.Now().Add(-time.Hour).Truncate(time.Millisecond)
	bad := &kgo.Record{Topic: k.Name(topic), Partition: 1, Key: []byte("key"), Value: []byte("bad"), Timestamp: at,
		Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("7")}}}
	check(t, k.producer.ProduceSync(t.Context(), bad).FirstErr())
	attempts := 0
	k.join(kafka.ConsumerConfig{Handle: func(ctx context.Context, batch *kafka.Batch) error {
		batch.Records = slices.DeleteFunc(batch.Records, func(r *kgo.Record) bool { return string(r.Value) == "good" })
		// What a failed attempt rejected must not be written too.
		if attempts++; attempts == 1 {
			return errors.Join(rejectAll(ctx, batch), errors.New("the store is away"))
		}
		return rejectAll(ctx, batch)
	}})
	redriven := k.deadLetters()[0]
	redriven.Topic, redriven.Timestamp = k.Name(topic), time.Now()
	check(t, k.producer.ProduceSync(t.Context(), redriven).FirstErr())

	letters := k.deadLetters()
	if len(letters) != 2 {
		t.Fatalf("there are %d dead letters", len(letters))
	}
	want := map[string]string{
		"trace": "7", kafka.HeaderReason: "too_old", kafka.HeaderDetail: "far too old", kafka.HeaderTopic: "capline.exposures",
		kafka.HeaderPartition: "1", kafka.HeaderOffset: "1", kafka.HeaderTimestamp: strconv.FormatInt(at.UnixMilli(), 10),
	}
	for _, letter := range letters {
		if got := headersOf(letter); string(letter.Key) != "key" || string(letter.Value) != "bad" || !maps.Equal(got, want) {
			t.Errorf("key %q, value %q, headers %v", letter.Key, letter.Value, got)
		}
	}
}

func TestOversizedDeadLetterLeavesItsOriginAndStallsNothing(t *testing.T) {
	k := bareKafka(t)
	check(t, k.fake.CreateTopic(k.Name(topic), 2, map[string]string{"max.message.bytes": "4000000"}))
	check(t, k.fake.CreateTopic(k.Name(stream.DeadLetters), 1, map[string]string{"max.message.bytes": "10000"}))
	noise := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It cannot fail.
	// The broker refuses the first large one, and the client the second.
	k.produce(topic, 0, "before", string(noise[:20_000]), string(noise), "after")
	k.join(kafka.ConsumerConfig{Handle: rejectAll})

	got := map[int64]string{}
	for _, letter := range k.deadLetters() {
		got[kafka.OriginOf(letter).Offset] += string(letter.Value) + headersOf(letter)[kafka.HeaderOmitted]
	}
	if want := (map[int64]string{0: "before", 1: "true", 2: "true", 3: "after"}); !maps.Equal(got, want) {
		t.Errorf("the dead letters are %.20v", got)
	}
}

func TestRecordIsNotCommittedUntilItsDeadLetterIsAcknowledged(t *testing.T) {
	k := startKafka(t)
	k.produce(topic, 0, "bad")
	fault := k.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: k.Name(stream.DeadLetters), Err: kerr.TopicAuthorizationFailed, Count: -1})
	first := k.join(kafka.ConsumerConfig{Handle: rejectAll, Resumable: true})
	check(t, fault.Wait(t.Context(), 3))
	first.stop()
	if committed := k.committed(); committed[0] > 0 {
		t.Errorf("committed %v", committed)
	}
	fault.Remove()
	k.join(kafka.ConsumerConfig{Handle: rejectAll})
	if letters := valuesOf(k.deadLetters()); !slices.Equal(letters, []string{"bad"}) {
		t.Errorf("the dead letters are %q", letters)
	}
}
