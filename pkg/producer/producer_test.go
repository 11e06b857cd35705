package producer_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/producer"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/stream"
)

// startKafka starts a broker in this process.
func startKafka() (*kafka.Cluster, *kfake.Cluster) {
	broker := must.Get(kfake.NewCluster(kfake.NumBrokers(1)))
	cluster := must.Get(kafka.Connect(context.Background(), stream.Config{Brokers: broker.ListenAddrs()}, zap.NewNop(), nil))
	must.Get(cluster.CreateTopics(context.Background(), kafka.Layout{Partitions: 1}, policy.DefaultRetention))
	return cluster, broker
}

func Example() {
	ctx := context.Background()
	cluster, broker := startKafka() // An edge calls kafka.Connect.
	defer broker.Close()
	defer cluster.Close()

	edge := must.Get(producer.New(ctx, cluster.Cluster, policy.DefaultRetention))
	defer edge.Close()
	maid := must.Get(identity.ParseToken("maid:550e8400-e29b-41d4-a716-446655440000"))
	fmt.Println(edge.PublishExposures(ctx, event.Exposure{
		ID:         "8c9e2f3a",
		At:         time.Now().UnixMilli(),
		Package:    catalog.Ref{Seller: must.Get(seller.Parse("seller-a.example")), ID: "pkg-42"},
		Identities: identity.Resolver{}.Keys(maid),
	}))
	// Output: <nil>
}

func start(t *testing.T) (*producer.Producer, *kfake.Cluster, func(stream.Topic) []*kgo.Record) {
	cluster, broker := startKafka()
	edge := must.Get(producer.New(t.Context(), cluster.Cluster, 0))
	t.Cleanup(func() { edge.Close(); cluster.Close(); broker.Close() })
	return edge, broker, func(topic stream.Topic) (all []*kgo.Record) {
		must.Get(0, cluster.Read(t.Context(), topic, must.Get(cluster.Ranges(t.Context(), topic)), func(_ context.Context, b *kafka.Batch) error {
			all = append(all, b.Records...)
			return nil
		}))
		return all
	}
}

func exposure(id string, at time.Time, keys ...identity.Key) event.Exposure {
	return event.Exposure{ID: id, At: at.UnixMilli(), Package: catalog.Ref{Seller: "https://seller.example/", ID: "pkg-1"}, Identities: keys}
}

func TestEventsArriveWithTheirKeys(t *testing.T) {
	edge, _, records := start(t)
	// The first fifteen are placeholders, which must not choose the partition.
	keys := append(make([]identity.Key, 15), identity.Key{0xab})
	exposures := []event.Exposure{exposure("a", time.Now(), keys...), exposure("b", time.Now())}
	sealed := event.Pixel{ID: "c", URL: "/imp?pkg=1", At: time.Now().UnixMilli()}
	must.Get(0, errors.Join(edge.PublishExposures(t.Context(), exposures...), edge.PublishPixels(t.Context(), sealed)))

	var decoder event.Decoder
	got := records(stream.Exposures)
	for i, key := range []string{keys[15].String(), "b"} {
		if e := must.Get(decoder.Exposure(got[i].Value, kafka.FormatOf(got[i]))); !reflect.DeepEqual(e, exposures[i]) || string(got[i].Key) != key {
			t.Errorf("got %+v with the key %q", e, got[i].Key)
		}
	}
	if p := must.Get(decoder.Pixel(records(stream.Pixels)[0].Value, event.MessagePack)); p != sealed {
		t.Errorf("got %+v", p)
	}
}

func TestNothingIsPublishedWhenOneEventWouldBeADeadLetter(t *testing.T) {
	edge, _, records := start(t)
	ctx, now := t.Context(), time.Now()
	good, sealed := exposure("a", now), event.Pixel{URL: "/imp", At: now.UnixMilli()}
	for _, c := range []struct {
		err  error
		want event.Reason
	}{
		{edge.PublishExposures(ctx, good, exposure("", now)), event.InvalidField},
		{edge.PublishExposures(ctx, good, exposure("b", now.Add(time.Hour))), event.InFuture},
		{edge.PublishPixels(ctx, sealed, event.Pixel{URL: "/imp", At: now.Unix()}), event.TooOld},
		{edge.PublishPixels(ctx, sealed, event.Pixel{URL: strings.Repeat("x", pixel.MaxURLLength+1), At: sealed.At}), pixel.URLTooLong},
	} {
		if r, ok := errors.AsType[*event.Rejection](c.err); !ok || r.Reason != c.want || !strings.Contains(c.err.Error(), "2 of 2") {
			t.Errorf("got %v, want %s", c.err, c.want)
		}
	}
	if n := len(records(stream.Exposures)) + len(records(stream.Pixels)); n > 0 {
		t.Errorf("%d events were published", n)
	}
}

func TestACallEndsWithItsContextWhenKafkaIsDown(t *testing.T) {
	edge, broker, _ := start(t)
	broker.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := edge.PublishExposures(ctx, exposure("a", time.Now())); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
