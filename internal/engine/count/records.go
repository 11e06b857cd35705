package count

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/stream"
)

// Program names the workers' consumer group.
const Program = "exposure-worker"

// UnreadableLog is why an event is set aside when one of its logs cannot be decoded.
const UnreadableLog event.Reason = "unreadable_log"

// Totals says what became of some records. Each is in exactly one of its fields.
type Totals struct {
	Counted     int64 `json:"counted"`
	Duplicates  int64 `json:"duplicates"`
	Replays     int64 `json:"replays"`
	ContextOnly int64 `json:"context_only"`
	Rejected    int64 `json:"rejected"`
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Counted += other.Counted
	t.Duplicates += other.Duplicates
	t.Replays += other.Replays
	t.ContextOnly += other.ContextOnly
	t.Rejected += other.Rejected
}

// Handle is the stream.Handler of the exposures topic.
func (w *Worker) Handle(ctx context.Context, batch *stream.Batch) error {
	totals, err := w.CountRecords(ctx, batch, nil)
	if err == nil {
		w.metrics.count(totals)
	}
	return err
}

// CountRecords counts the events of a batch, and rejects the records that can
// never succeed. If there is a filter, it passes over the records that fail it;
// at is the impression's time, or zero if that cannot be read.
func (w *Worker) CountRecords(ctx context.Context, batch *stream.Batch, filter func(arrived time.Time, at int64) bool) (Totals, error) {
	exposures := make([]event.Exposure, 0, len(batch.Records))
	records := make([]*kgo.Record, 0, len(batch.Records))
	for _, r := range batch.Records {
		e, err := w.decoder.Exposure(r.Value, stream.FormatOf(r))
		if err == nil {
			err = e.CheckTime(r.Timestamp, w.logs.Retention())
		}
		switch {
		case filter != nil && !filter(r.Timestamp, e.At):
		case err != nil:
			batch.Reject(r, err)
		default:
			exposures, records = append(exposures, e), append(records, r)
		}
	}
	outcomes, err := w.Count(ctx, exposures)
	var totals Totals
	for i, outcome := range outcomes {
		switch outcome {
		case exposure.Counted:
			totals.Counted++
		case exposure.Duplicate:
			totals.Duplicates++
		case exposure.Replay:
			totals.Replays++
		case exposure.ContextOnly:
			totals.ContextOnly++
		case exposure.Unreadable:
			batch.Reject(records[i], &event.Rejection{Reason: UnreadableLog, Detail: exposure.ErrUnreadable.Error()})
		}
	}
	totals.Rejected = int64(len(batch.Rejected))
	return totals, err
}
