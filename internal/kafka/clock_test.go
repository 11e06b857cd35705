package kafka_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

func TestARecordWithoutAUsableTimestampIsDatedNowAndIsFoundByAnyPeriod(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for _, stamp := range []time.Time{time.UnixMilli(-1), time.UnixMilli(now.Unix())} {
		broker := must.Get(kfake.NewCluster(kfake.NumBrokers(1)))
		t.Cleanup(broker.Close)
		cluster := must.Get(kafka.Connect(t.Context(), stream.Config{Brokers: broker.ListenAddrs()}, zap.NewNop(), nil))
		t.Cleanup(cluster.Close)
		must.Get(cluster.CreateTopics(t.Context(), kafka.Layout{Partitions: 1}, policy.DefaultRetention))
		publisher := must.Get(cluster.Publisher(""))
		t.Cleanup(publisher.Close)
		for _, at := range []time.Time{stamp, now.Add(-time.Hour), now} {
			must.Get(0, publisher.Publish(t.Context(), stream.Exposures, &kgo.Record{Timestamp: at}))
		}
		for since, want := range map[time.Time]int64{{}: 3, now.Add(-2 * time.Hour): 3, now.Add(-time.Minute): 1} {
			if ranges, _, err := cluster.RangesSince(t.Context(), stream.Exposures, since); err != nil || ranges.Len() != want {
				t.Errorf("stamped %v, since %v: got %v and %v, want %d records", stamp, since, ranges, err, want)
			}
		}
		if origin := kafka.OriginOf(&kgo.Record{Timestamp: stamp}); origin.Timestamp.Before(now) {
			t.Errorf("a dead letter would be dated %v", origin.Timestamp)
		}
	}
}
