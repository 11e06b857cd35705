package kafka

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// ConsumerConfig says what a Consumer reads and what it does with it.
type ConsumerConfig struct {
	Topic stream.Topic
	// Program names the consumer group.
	Program string
	Handle  Handler
	// Reasons are those that Handle rejects records for, besides event.Reasons.
	Reasons []event.Reason
	// Note, if set, returns JSON that is kept with each commit, for Cluster.Commits.
	Note func() json.RawMessage
	// Expired, if set, is called until it succeeds when Kafka has deleted records before they were handled.
	Expired func(ctx context.Context) error
	// MaxBatch is the package's MaxBatch when zero.
	MaxBatch int
	// Pace is the least time between the starts of batches under load. A batch
	// costs several round trips whatever its size, so this buys CPU with delay.
	Pace time.Duration
	// Resumable says that Handle saves its own progress in long work, so a stop need not wait for it.
	Resumable bool
}

// Consumer is the consume-retry-commit loop. Any number of them share a topic.
type Consumer struct {
	cluster *Cluster
	config  ConsumerConfig
	topic   string
	log     *zap.Logger

	owned      ownership
	joined     atomic.Bool
	committing sync.Mutex
	// oldest is the timestamp of the oldest record in progress, in Unix milliseconds, or zero.
	oldest  atomic.Int64
	backlog groupBacklog
	// outdated lists the partitions, of those last assigned, whose offsets are of an earlier topic.
	outdated []int32

	expired           expiredMetrics
	consumed, retries prometheus.Counter
	deadLetters       *prometheus.CounterVec
	duration          prometheus.Observer
}

// Consumer returns a consumer that has not yet joined its group.
func (c *Cluster) Consumer(config ConsumerConfig) *Consumer {
	if config.MaxBatch == 0 {
		config.MaxBatch = MaxBatch
	}
	metrics := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"topic": string(config.Topic)}, c.metrics))
	counter := func(name, help string) prometheus.Counter {
		return metrics.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	consumer := &Consumer{
		cluster:  c,
		config:   config,
		topic:    c.Name(config.Topic),
		log:      c.log.With(zap.String("topic", c.Name(config.Topic))),
		owned:    ownership{claims: map[int32]*claim{}},
		consumed: counter("capline_consumer_records_total", "Records handled, dead letters included."),
		retries:  counter("capline_consumer_retries_total", "Attempts at a batch that failed, as in an outage."),
		expired:  newExpiredMetrics(metrics),
		deadLetters: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "capline_consumer_dead_letters_total", Help: "Records set aside because they can never succeed.",
		}, []string{"reason"}),
		duration: metrics.NewHistogram(prometheus.HistogramOpts{
			Name: "capline_consumer_batch_seconds", Help: "Time to handle one batch, retries included.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}),
	}
	// A series that starts at zero shows its first increase.
	for _, reason := range append(event.Reasons(), config.Reasons...) {
		consumer.deadLetters.WithLabelValues(string(reason))
	}
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "capline_consumer_lag_seconds", Help: "Age of the oldest record in hand, or how long one has waited for the group on the broker, whichever is more.",
	}, consumer.lag)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "capline_consumer_lag_records", Help: "Records between the group's commits and the topic's end. Every member reports the whole group's.",
	}, func() float64 { return float64(consumer.backlog.records.Load()) })
	return consumer
}

func (c *Consumer) lag() float64 {
	oldest := earliest(c.oldest.Load(), c.backlog.since.Load())
	if oldest == 0 {
		return 0
	}
	return max(0, time.Since(time.UnixMilli(oldest)).Seconds())
}

// stopGrace is how long the batch in progress may go on after Run's context ends.
// One that is abandoned is not committed, so its next owner handles it.
const stopGrace = 10 * time.Second

// Run handles batches until ctx ends. A batch's offsets are committed only
// after its handler has succeeded and its dead letters are acknowledged, so a
// crash repeats work and loses none.
func (c *Consumer) Run(ctx context.Context) error {
	switch err := c.cluster.CheckTopics(ctx, c.config.Topic, stream.DeadLetters); {
	case ctx.Err() != nil:
		return nil // Being stopped while starting is no failure.
	case err != nil:
		return err
	}
	client, err := c.cluster.Client(c.config.Program+"-consumer", append(fetchOptions(), c.groupOptions(c.cluster.Group(c.config.Program))...)...)
	if err != nil {
		return err
	}
	// Leaving the group revokes every partition, which commits them.
	defer client.CloseAllowingRebalance()

	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	grace := stopGrace
	if c.config.Resumable {
		grace = 0
	}
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, abandon) })()
	go c.commitUntilDone(working, client)
	go c.watchBacklog(working)
	go c.watchStarts(working)

	pace := pacer{period: c.config.Pace}
	for ctx.Err() == nil {
		fetches := pace.gather(ctx, client, c.config.MaxBatch)
		logFetchErrors(c.log, fetches)
		w := c.owned.begin(fetches)
		client.AllowRebalance()
		c.owned.finish(w, c.handle(working, client, w) == nil)
	}
	return nil
}

func (c *Consumer) handle(ctx context.Context, client *kgo.Client, w *work) error {
	c.oldest.Store(oldestTimestamp(w.records))
	defer c.oldest.Store(0)
	if len(w.records) == 0 {
		return nil
	}
	if err := c.checkGaps(ctx, w); err != nil {
		return err
	}
	began := time.Now()
	var batch *Batch
	err := Retry(ctx, c.log, func() error {
		ctx, abort := context.WithCancel(ctx)
		defer abort()
		if batch = c.owned.attempt(w, abort); len(batch.Records) == 0 {
			return nil
		}
		err := c.config.Handle(ctx, batch)
		if err != nil {
			c.retries.Inc()
		}
		return err
	})
	if err != nil {
		return err
	}
	letters := c.cluster.PublisherOn(client)
	if err := Retry(ctx, c.log, func() error { return publishDeadLetters(ctx, letters, batch.Rejected) }); err != nil {
		return err
	}
	c.duration.Observe(time.Since(began).Seconds())
	c.consumed.Add(float64(len(batch.Records)))
	for _, r := range batch.Rejected {
		c.deadLetters.WithLabelValues(string(r.Why.Reason)).Inc()
	}
	if n := len(batch.Rejected); n > 0 {
		c.log.Warn("records went to the dead letters", zap.Int("count", n), zap.String("first_reason", string(batch.Rejected[0].Why.Reason)))
	}
	return nil
}

func oldestTimestamp(records []*kgo.Record) (oldest int64) {
	now := time.Now()
	for _, r := range records {
		if at := ProducedAt(r, now).UnixMilli(); oldest == 0 || at < oldest {
			oldest = at
		}
	}
	return oldest
}
