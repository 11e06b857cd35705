// Package counter counts records of the exposures topic, for the exposure worker and for a replay.
package counter

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/engine/count"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// UnreadableLog is why an event is set aside when one of its logs cannot be decoded.
const UnreadableLog event.Reason = "unreadable_log"

// Totals says what became of some records. Each is in exactly one of its fields.
type Totals struct {
	Counted      int64 `json:"counted"`
	Duplicates   int64 `json:"duplicates"`
	ReusedTokens int64 `json:"replays"`
	ContextOnly  int64 `json:"context_only"`
	Rejected     int64 `json:"rejected"`
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Counted += other.Counted
	t.Duplicates += other.Duplicates
	t.ReusedTokens += other.ReusedTokens
	t.ContextOnly += other.ContextOnly
	t.Rejected += other.Rejected
}

// Counter decodes records and has a worker count them, one batch at a time.
type Counter struct {
	worker    *count.Worker
	retention func() policy.Retention
	decoder   event.Decoder
	events    *prometheus.CounterVec
	// wasAhead is filled by RecallVerdicts.
	wasAhead map[attempt]struct{}
	// sellers may be nil.
	sellers *sellers
}

// New returns a counter. registerer may be nil.
func New(worker *count.Worker, retention func() policy.Retention, registerer prometheus.Registerer) *Counter {
	c := &Counter{worker: worker, retention: retention, events: promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "capline_exposure_worker_events_total",
		Help: "Records of the exposures topic, by what became of them. They add up to capline_consumer_records_total.",
	}, []string{"outcome"})}
	c.observe(Totals{}) // A series that starts at zero shows its first increase.
	return c
}

func (c *Counter) observe(t Totals) {
	c.events.WithLabelValues("counted").Add(float64(t.Counted))
	c.events.WithLabelValues("duplicate").Add(float64(t.Duplicates))
	c.events.WithLabelValues("replay").Add(float64(t.ReusedTokens))
	c.events.WithLabelValues("context_only").Add(float64(t.ContextOnly))
	c.events.WithLabelValues("dead_letter").Add(float64(t.Rejected))
}

// ShowSellers makes Handle add to each seller's tallies and metrics. CountRecords never does.
func (c *Counter) ShowSellers(tallies *tally.Recorder, registerer prometheus.Registerer) {
	c.sellers = newSellers(tallies, registerer)
}

// Handle is the kafka.Handler of the exposures topic.
func (c *Counter) Handle(ctx context.Context, batch *kafka.Batch) error {
	all, err := c.count(ctx, batch, nil)
	if err != nil {
		return err
	}
	c.observe(totalsOf(all))
	if c.sellers != nil {
		c.sellers.show(c.worker.Snapshot(), batch, all, c.worker.Unregistered())
	}
	return nil
}

// CountRecords counts the events of a batch, and rejects the records that can
// never succeed. If there is a filter, it passes over the records that fail it;
// at is the impression's time, or zero if that cannot be read.
func (c *Counter) CountRecords(ctx context.Context, batch *kafka.Batch, filter func(arrived time.Time, at int64) bool) (Totals, error) {
	all, err := c.count(ctx, batch, filter)
	return totalsOf(all), err
}

// handled is what became of one record.
type handled struct {
	record *kgo.Record
	// seller is empty if the record could not be decoded.
	seller seller.URL
	// outcome is Unreadable for any record that was rejected.
	outcome logformat.Outcome
}

func (c *Counter) count(ctx context.Context, batch *kafka.Batch, filter func(arrived time.Time, at int64) bool) ([]handled, error) {
	exposures := make([]event.Exposure, 0, len(batch.Records))
	valid := make([]handled, 0, len(batch.Records))
	var rejected []handled
	now := time.Now()
	for _, r := range batch.Records {
		produced := kafka.ProducedAt(r, now)
		e, err := c.decoder.Exposure(r.Value, kafka.FormatOf(r))
		if err == nil {
			err = cmp.Or(e.CheckTime(produced, c.retention()), e.CheckClock(now), c.recalled(r))
		}
		switch {
		case filter != nil && !filter(produced, e.At):
		case err != nil:
			batch.Reject(r, err)
			rejected = append(rejected, handled{r, e.Package.Seller, logformat.Unreadable})
		default:
			exposures, valid = append(exposures, e), append(valid, handled{record: r, seller: e.Package.Seller})
		}
	}
	outcomes, err := c.worker.Count(ctx, exposures)
	if err != nil {
		return nil, err
	}
	for i, outcome := range outcomes {
		valid[i].outcome = outcome
		if outcome == logformat.Unreadable {
			batch.Reject(valid[i].record, &event.Rejection{Reason: UnreadableLog, Detail: c.worker.WhyUnreadable(&exposures[i])})
		}
	}
	return append(valid, rejected...), nil
}

func totalsOf(all []handled) (totals Totals) {
	for _, h := range all {
		switch h.outcome {
		case logformat.Counted:
			totals.Counted++
		case logformat.Duplicate:
			totals.Duplicates++
		case logformat.ReusedToken:
			totals.ReusedTokens++
		case logformat.ContextOnly:
			totals.ContextOnly++
		case logformat.Unreadable:
			totals.Rejected++
		}
	}
	return totals
}
