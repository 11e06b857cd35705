package kafka

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"

	"example.com/capline/pkg/stream"
)

// startsInterval is how often a consumer looks for records that expired where no new one shows the gap.
const startsInterval = 3 * time.Second

// Gap is records that Kafka deleted before they were handled.
type Gap struct {
	Records int64
	// They were written between these times. After is zero if it is not known.
	After, Before time.Time
}

// gaps returns the offsets that a batch skips, by partition. Those of aborted transactions are among them.
func (o *ownership) gaps(w *work) Ranges {
	o.mu.Lock()
	defer o.mu.Unlock()
	skipped := Ranges{}
	for partition, first := range w.firsts {
		if handled := w.claims[partition].handled.Offset; handled < first {
			skipped[partition] = Range{handled, first}
		}
	}
	return skipped
}

// passed returns the offsets that are gone from partitions which the batch in progress does not
// use. One that the group has never read begins at its start, so that it has a commit to carry a note.
func (o *ownership) passed(onTopic Ranges, begin bool) Ranges {
	o.mu.Lock()
	defer o.mu.Unlock()
	gone := Ranges{}
	for partition, c := range o.claims {
		present, listed := onTopic[partition]
		switch {
		case !listed || o.using([]int32{partition}) != nil:
		case c.handled.Offset < 0 && c.unread && begin:
			c.handled.Offset, c.dirty = present.Start, true
		case c.handled.Offset >= 0 && c.handled.Offset < present.Start:
			gone[partition] = Range{c.handled.Offset, present.Start}
		}
	}
	return gone
}

// skip moves partitions past offsets that are gone, and returns those that nobody had skipped yet.
func (o *ownership) skip(gone Ranges) (gap Gap) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for partition, r := range gone {
		c := o.claims[partition]
		if c == nil || c.handled.Offset != r.Start {
			continue
		}
		if after := time.UnixMilli(c.at); c.at > 0 && (gap.After.IsZero() || after.Before(gap.After)) {
			gap.After = after
		}
		gap.Records += r.End - r.Start
		c.handled, c.dirty = kgo.EpochOffset{Epoch: -1, Offset: r.End}, true
	}
	return gap
}

// checkGaps reports the records that expired right before a batch.
func (c *Consumer) checkGaps(ctx context.Context, w *work) error {
	skipped := c.owned.gaps(w)
	if len(skipped) == 0 {
		return nil
	}
	return Retry(ctx, c.log, func() error {
		onTopic, err := c.cluster.Ranges(ctx, c.config.Topic)
		if err != nil {
			return err
		}
		gone := Ranges{}
		for partition, r := range skipped {
			if start := onTopic[partition].Start; start > r.Start {
				gone[partition] = Range{r.Start, min(start, r.End)}
			}
		}
		return c.reportExpired(ctx, gone)
	})
}

// watchStarts reports the records that expire from quiet partitions.
func (c *Consumer) watchStarts(ctx context.Context) {
	for {
		select {
		case <-time.After(startsInterval):
		case <-ctx.Done():
			return
		}
		onTopic, err := c.cluster.Ranges(ctx, c.config.Topic)
		if err == nil {
			err = c.reportExpired(ctx, c.owned.passed(onTopic, c.config.Note != nil))
		}
		if err != nil {
			c.log.Debug("looking for expired records", zap.Error(err)) // The consumer meets the same outage, and reports it.
		}
	}
}

func (c *Consumer) reportExpired(ctx context.Context, gone Ranges) error {
	if len(gone) == 0 {
		return nil
	}
	before, err := c.cluster.firstTimestamp(ctx, c.config.Topic, gone)
	if err == nil && c.config.Expired != nil {
		err = c.config.Expired(ctx)
	}
	if err != nil {
		return err
	}
	gap := c.owned.skip(gone)
	if gap.Before = before; gap.Records > 0 {
		c.expired.add(gap)
		c.log.Error("records expired before they were read", zap.Int64("count", gap.Records), zap.Time("after", gap.After), zap.Time("before", gap.Before))
	}
	return nil
}

// firstTimestamp returns the time from which some partitions all still have their records.
func (c *Cluster) firstTimestamp(ctx context.Context, topic stream.Topic, partitions Ranges) (latest time.Time, err error) {
	firsts, err := c.Admin().ListOffsetsAfterMilli(ctx, 0, c.Name(topic))
	for partition := range partitions {
		first := time.Now()
		if listed, ok := firsts.Lookup(c.Name(topic), partition); ok && listed.Timestamp > 0 {
			first = time.UnixMilli(listed.Timestamp)
		}
		if first.After(latest) {
			latest = first
		}
	}
	return latest, err
}

// expiredMetrics adds up a consumer's gaps.
type expiredMetrics struct {
	records prometheus.Counter
	period  *prometheus.GaugeVec
}

func newExpiredMetrics(metrics promauto.Factory) expiredMetrics {
	m := expiredMetrics{
		records: metrics.NewCounter(prometheus.CounterOpts{Name: "capline_consumer_expired_total", Help: "Records that Kafka deleted before they were read."}),
		period: metrics.NewGaugeVec(prometheus.GaugeOpts{
			Name: "capline_consumer_expired_timestamp_seconds", Help: "The times between which the latest of those records were written, and when they were missed.",
		}, []string{"bound"}),
	}
	m.period.WithLabelValues("noticed") // The alert's series is there from the start.
	return m
}

func (m expiredMetrics) add(gap Gap) {
	m.records.Add(float64(gap.Records))
	m.period.WithLabelValues("after").Set(float64(max(0, gap.After.Unix())))
	m.period.WithLabelValues("noticed").SetToCurrentTime()
	m.period.WithLabelValues("before").Set(float64(gap.Before.Unix()))
}
