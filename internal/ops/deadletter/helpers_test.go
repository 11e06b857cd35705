package deadletter_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deadletter"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// site is a broker with Capline's topics.
type site struct {
	t         *testing.T
	broker    *kfake.Cluster
	kafka     *kafka.Cluster
	publisher *stream.Publisher
	// mended stops the consumer from refusing.
	mended atomic.Bool
}

func start(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, broker: must.Get(kfake.NewCluster(kfake.NumBrokers(1)))}
	t.Cleanup(s.broker.Close)
	s.kafka = must.Get(kafka.Connect(t.Context(), stream.Config{Brokers: s.broker.ListenAddrs()}, zap.NewNop(), nil))
	t.Cleanup(s.kafka.Close)
	must.Get(s.kafka.CreateTopics(t.Context(), kafka.Layout{Partitions: 1}, policy.DefaultRetention))
	s.publisher = must.Get(s.kafka.Publisher(""))
	t.Cleanup(s.publisher.Close)
	return s
}

// consume runs the real consumer loop on the pixels topic. It refuses each record, with its key as the reason.
func (s *site) consume() {
	consumer := s.kafka.Consumer(kafka.ConsumerConfig{Topic: stream.Pixels, Program: "test", Handle: func(_ context.Context, b *kafka.Batch) error {
		for _, r := range b.Records {
			if !s.mended.Load() {
				b.Reject(r, &event.Rejection{Reason: event.Reason(r.Key), Detail: "the cause"})
			}
		}
		return nil
	}})
	var running sync.WaitGroup
	running.Go(func() { must.Do(consumer.Run(s.t.Context())) })
	s.t.Cleanup(running.Wait)
}

func (s *site) publish(topic stream.Topic, records ...*kgo.Record) {
	must.Do(s.publisher.Publish(s.t.Context(), topic, records...))
}

func (s *site) records(topic stream.Topic) (all []*kgo.Record) {
	must.Do(s.kafka.Read(s.t.Context(), topic, must.Get(s.kafka.Ranges(s.t.Context(), topic)), func(_ context.Context, b *kafka.Batch) error {
		all = append(all, b.Records...)
		return nil
	}))
	return all
}

func (s *site) scan() *deadletter.Index {
	return must.Get(deadletter.Scan(s.t.Context(), s.kafka, nil))
}

func (s *site) redrive(f deadletter.Filter, options deadletter.RedriveOptions) string {
	return fmt.Sprintf("%+v", must.Get(s.scan().Redrive(s.t.Context(), f, options)))
}

// awaitGroups waits until the groups are as given: "reason topic waiting/failed again/redriven".
func (s *site) awaitGroups(want ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		var got []string
		for _, g := range must.Get(s.scan().Groups(deadletter.Filter{})) {
			got = append(got, fmt.Sprintf("%s %s %d/%d/%d", g.Reason, g.Topic, g.Waiting, g.FailedAgain, g.Redriven))
		}
		if fmt.Sprint(got) == fmt.Sprint(want) {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("the groups are %q, want %q", got, want)
		}
	}
}

func headers(pairs ...string) (all []kgo.RecordHeader) {
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, kgo.RecordHeader{Key: pairs[i], Value: []byte(pairs[i+1])})
	}
	return all
}

var produced = time.UnixMilli(1798873200000).UTC()

// letter is what a consumer writes about the record at an offset of a topic.
func letter(topic string, offset int, reason string, value []byte, more ...string) *kgo.Record {
	return &kgo.Record{Value: value, Headers: headers(append(more,
		kafka.HeaderReason, reason, kafka.HeaderDetail, "the cause", kafka.HeaderTopic, topic, kafka.HeaderPartition, "3",
		kafka.HeaderOffset, fmt.Sprint(offset), kafka.HeaderTimestamp, fmt.Sprint(produced.UnixMilli()+int64(offset)))...)}
}
