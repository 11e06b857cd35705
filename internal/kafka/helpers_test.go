package kafka_test

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

const (
	program = "tester"
	// topic has two partitions.
	topic = stream.Exposures
)

// broker is an in-process broker.
type broker struct {
	*kafka.Cluster
	t        *testing.T
	fake     *kfake.Cluster
	producer *kgo.Client
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bareKafka has no topics. It makes the test parallel, because most wait for a group's heartbeats.
func bareKafka(t *testing.T) *broker {
	t.Helper()
	t.Parallel()
	fake, err := kfake.NewCluster(kfake.NumBrokers(1))
	check(t, err)
	t.Cleanup(fake.Close)
	cluster, err := kafka.Connect(t.Context(), stream.Config{Brokers: fake.ListenAddrs()}, zap.NewNop(), nil)
	check(t, err)
	t.Cleanup(cluster.Close)
	k := &broker{Cluster: cluster, t: t, fake: fake}
	k.producer = k.client()
	return k
}

func startKafka(t *testing.T) *broker {
	t.Helper()
	k := bareKafka(t)
	k.createTopics()
	return k
}

func (k *broker) createTopics() []stream.Topic {
	k.t.Helper()
	created, err := k.CreateTopics(k.t.Context(), kafka.Layout{Partitions: 2}, policy.DefaultRetention)
	check(k.t, err)
	return created
}

func (k *broker) client(options ...kgo.Opt) *kgo.Client {
	k.t.Helper()
	client, err := k.Client("", append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(4<<20))...)
	check(k.t, err)
	k.t.Cleanup(client.Close)
	return client
}

func (k *broker) records(to stream.Topic, partition int32, values ...string) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: k.Name(to), Partition: partition, Value: []byte(value)})
	}
	return records
}

func (k *broker) produce(to stream.Topic, partition int32, values ...string) {
	k.t.Helper()
	check(k.t, k.producer.ProduceSync(k.t.Context(), k.records(to, partition, values...)...).FirstErr())
}

// transact writes one transaction to partition 0, which takes an offset more than it has values.
func (k *broker) transact(to stream.Topic, end kgo.TransactionEndTry, values ...string) {
	k.t.Helper()
	client := k.client(kgo.TransactionalID("transactor"))
	check(k.t, client.BeginTransaction())
	check(k.t, client.ProduceSync(k.t.Context(), k.records(to, 0, values...)...).FirstErr())
	check(k.t, client.EndTransaction(k.t.Context(), end))
}

func (k *broker) ranges(of stream.Topic) kafka.Ranges {
	k.t.Helper()
	ranges, err := k.Ranges(k.t.Context(), of)
	check(k.t, err)
	return ranges
}

func (k *broker) read(from stream.Topic, ranges kafka.Ranges) (records []*kgo.Record) {
	k.t.Helper()
	check(k.t, k.Read(k.t.Context(), from, ranges, func(_ context.Context, batch *kafka.Batch) error {
		records = append(records, batch.Records...)
		return nil
	}))
	return records
}

func (k *broker) committed() map[int32]int64 {
	k.t.Helper()
	committed, err := k.Committed(k.t.Context(), topic, program)
	check(k.t, err)
	return committed
}

func (k *broker) awaitHandled() {
	k.t.Helper()
	ctx, cancel := context.WithTimeout(k.t.Context(), time.Minute)
	defer cancel()
	check(k.t, k.AwaitHandled(ctx, topic, program))
}

// member is a running consumer that remembers what its handler has succeeded at.
type member struct {
	t *testing.T
	// stop returns when Run has.
	stop func()
	// cancel ends Run's context.
	cancel context.CancelFunc

	mu     sync.Mutex
	counts map[string]int
	epochs map[int32]kafka.Epoch
}

// join returns once the consumer is in its group. config needs no topic, program or handler.
func (k *broker) join(config kafka.ConsumerConfig) *member {
	k.t.Helper()
	m := &member{t: k.t, counts: map[string]int{}, epochs: map[int32]kafka.Epoch{}}
	handle := config.Handle
	config.Topic, config.Program = topic, program
	config.Handle = func(ctx context.Context, batch *kafka.Batch) error {
		if handle != nil {
			if err := handle(ctx, batch); err != nil {
				return err
			}
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, r := range batch.Records {
			m.counts[string(r.Value)]++
		}
		maps.Copy(m.epochs, batch.Epochs)
		return nil
	}
	consumer := k.Consumer(config)
	if consumer.Ready() == nil {
		k.t.Fatal("a consumer is ready before it runs")
	}
	ctx, cancel := context.WithCancel(k.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := consumer.Run(ctx); err != nil {
			k.t.Error(err)
		}
	})
	m.cancel, m.stop = cancel, func() {
		cancel()
		running.Wait()
	}
	k.t.Cleanup(m.stop)
	servers.Await(k.t, "the consumer to be ready", consumer.Ready)
	return m
}

// counts says how often each value has been handled.
type counts = map[string]int

func (m *member) state() (counts, map[int32]kafka.Epoch) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.counts), maps.Clone(m.epochs)
}

// await returns when the member has handled exactly these.
func (m *member) await(want counts) {
	m.t.Helper()
	servers.Await(m.t, fmt.Sprint("the handler to get ", want), func() error {
		if got, _ := m.state(); !maps.Equal(got, want) {
			return fmt.Errorf("it got %v", got)
		}
		return nil
	})
}

func valuesOf(records []*kgo.Record) (values []string) {
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}
