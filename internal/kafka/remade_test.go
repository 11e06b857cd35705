package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/stream"
)

// restart gives the test new connections, as a program has after a restart.
func (k *broker) restart(metrics prometheus.Registerer) {
	k.t.Helper()
	cluster, err := kafka.Connect(k.t.Context(), stream.Config{Brokers: k.fake.ListenAddrs()}, zap.NewNop(), metrics)
	check(k.t, err)
	k.t.Cleanup(cluster.Close)
	k.Cluster = cluster
	k.producer = k.client()
}

func TestWatchNamesATopicThatIsDeletedOrMadeAgain(t *testing.T) {
	for want, again := range map[string]bool{"exposures was deleted:": false, "exposures was deleted and made again": true} {
		t.Run(want, func(t *testing.T) {
			k := startKafka(t)
			check(t, k.fake.DeleteTopic(k.Name(topic)))
			if again {
				k.createTopics()
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if err := (kafka.TopicWatch{Cluster: k.Cluster}).Run(ctx); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("the watch says: %v", err)
			}
		})
	}
}

func TestOffsetOfAnEarlierTopicSkipsNothing(t *testing.T) {
	k := startKafka(t)
	first := k.join(kafka.ConsumerConfig{})
	k.produce(topic, 0, "old 1", "old 2")
	k.awaitHandled()
	first.stop()
	old, err := k.Admin().FetchOffsets(t.Context(), k.Group(program))
	check(t, err)

	check(t, k.fake.DeleteTopic(k.Name(topic)))
	k.restart(nil)
	k.createTopics()
	var late kadm.Offsets
	old.Each(func(o kadm.OffsetResponse) {
		late.Add(kadm.Offset{Topic: o.Topic, Partition: o.Partition, At: o.At, LeaderEpoch: -1, Metadata: o.Metadata})
	})
	check(t, k.Admin().CommitAllOffsets(t.Context(), k.Group(program), late))
	k.produce(topic, 0, "a", "b", "c")
	k.join(kafka.ConsumerConfig{}).await(counts{"a": 1, "b": 1, "c": 1})
}

func TestConsumerThatFetchesNothingShowsItsLag(t *testing.T) {
	k := startKafka(t)
	metrics := prometheus.NewRegistry()
	k.restart(metrics)
	k.fake.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		k.fake.KeepControl()
		return nil, errors.New("no fetch is answered"), true
	})
	k.produce(topic, 0, "a", "b", "c")
	k.join(kafka.ConsumerConfig{})
	servers.Await(t, "the lag to show", func() error {
		families, err := metrics.Gather()
		check(t, err)
		gauges := map[string]float64{}
		for _, family := range families {
			gauges[family.GetName()] = family.GetMetric()[0].GetGauge().GetValue()
		}
		if records, seconds := gauges["capline_consumer_lag_records"], gauges["capline_consumer_lag_seconds"]; records != 3 || seconds < 1 {
			return fmt.Errorf("it is %v records and %v s", records, seconds)
		}
		return nil
	})
}
