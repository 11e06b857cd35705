package sweeps_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/service/policyreeval/sweeps"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

// withoutWorkers returns a function that opens an instance's back ends, on one broker and one store.
func withoutWorkers(t *testing.T) func() *backends.Backends {
	broker := must.Get(kfake.NewCluster(kfake.NumBrokers(1)))
	t.Cleanup(broker.Close)
	cluster := must.Get(kafka.Connect(t.Context(), stream.Config{Brokers: broker.ListenAddrs()}, zap.NewNop(), nil))
	t.Cleanup(cluster.Close)
	must.Get(cluster.CreateTopics(t.Context(), kafka.Layout{Partitions: 1}, policy.DefaultRetention))
	settings := map[string]string{"CAPLINE_KAFKA_BROKERS": strings.Join(broker.ListenAddrs(), ",")}
	pipeline, logs := must.Get(app.Fill[backends.Pipeline](func(name string) string { return settings[name] })), store.NewMemory(time.Now)
	return func() *backends.Backends {
		b := must.Get(pipeline.OpenWith(t.Context(), logs, zap.NewNop(), nil))
		t.Cleanup(b.Close)
		return b
	}
}

func TestAnErasureCoversWhatWorkersHaveNotYetCounted(t *testing.T) {
	t.Parallel()
	b, user := withoutWorkers(t)(), []identity.Key{testkit.Key(1, 0)}
	waiting := event.Exposure{ID: "1", At: time.Now().Add(event.MaxAhead).UnixMilli(), Package: testkit.Package(1), Identities: user}
	testkit.Produce(t, b, waiting)
	service := sweeps.New(sweep.Config{}, b)
	removal, exact := service.PlanErasure(t.Context(), b.Catalog.Snapshot(), user, service.AwaitImpressions(t.Context()))
	testkit.Change(t, b, removal.Changes...)
	if upTo := b.Catalog.Snapshot().Identity(user[0]).ErasedUpTo; exact || upTo < waiting.At {
		t.Errorf("exact is %v, and the erasure ends %d ms before the impression", exact, waiting.At-upTo)
	}
}

func TestAnErasureWaitsForPixelsThatIngestHasNotYetOpened(t *testing.T) {
	t.Parallel()
	b := withoutWorkers(t)()
	service := sweeps.New(sweep.Config{}, b)
	if !service.AwaitImpressions(t.Context()) {
		t.Fatal("empty topics count as behind")
	}
	producer := must.Get(b.Kafka.Client(""))
	defer producer.Close()
	testkit.Check(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: b.Kafka.Name(stream.Pixels), Value: []byte("a pixel")}).FirstErr())
	if service.AwaitImpressions(t.Context()) {
		t.Error("a waiting pixel was not noticed")
	}
}

func TestOneOfTwoInstancesBlocksAPlaceholderThatHasALog(t *testing.T) {
	t.Parallel()
	open, placeholder := withoutWorkers(t), identity.PlaceholderKeys()[1]
	b := open()
	must.Get(b.Logs.Append(t.Context(), b.Catalog.Snapshot(), []logformat.Impression{{At: time.Now().UnixMilli(), ID: 1, Identities: identity.NewSet(placeholder)}}))
	var running sync.WaitGroup
	instances := []*backends.Backends{open(), open()}
	t.Cleanup(running.Wait)
	for _, instance := range instances {
		sweeper := sweeps.New(sweep.Config{}, instance)
		for _, service := range []app.Service{sweeper, sweeps.NewBlocker(sweeper, instance)} {
			running.Go(func() { _ = service.Run(t.Context()) })
		}
	}
	must.Get(b.Catalog.Await(t.Context(), 1))
	snapshot := must.Get(b.Catalog.Sync(t.Context()))
	if state := snapshot.Identity(placeholder); snapshot.Revision() != 1 || state.Block != catalog.Blocked || state.Cause != catalog.Placeholder {
		t.Errorf("after %d changes the catalog says %+v", snapshot.Revision(), state)
	}
}
