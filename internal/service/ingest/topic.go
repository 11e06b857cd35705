package ingest

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/stream"
)

// topicBatch takes about a tenth of a second to open.
const topicBatch = 4096

// topicReader turns records of the pixels topic into exposures.
type topicReader struct {
	opener    opener
	publisher *stream.Publisher
	metrics   *sourceMetrics
	decoder   event.Decoder
}

// handle is safe to repeat, because every record gives its exposure the same id each time.
func (t *topicReader) handle(ctx context.Context, batch *kafka.Batch) error {
	exposures, errs := make([]event.Exposure, len(batch.Records)), make([]error, len(batch.Records))
	records := make([]*kgo.Record, 0, len(batch.Records))
	received := time.Now()
	for i, r := range batch.Records {
		if exposures[i], errs[i] = t.exposure(ctx, r, received); errs[i] != nil {
			if rejectionOf(errs[i]).Reason == Unavailable {
				return errs[i]
			}
			batch.Reject(r, errs[i])
			continue
		}
		records = append(records, &kgo.Record{Key: exposures[i].AppendKey(nil), Value: exposures[i].Append(nil)})
	}
	if err := t.publisher.Publish(ctx, stream.Exposures, records...); err != nil {
		return err
	}
	// Only now, so that a batch that is retried is counted once.
	for i := range exposures {
		t.metrics.received.Inc()
		t.metrics.count(&exposures[i], errs[i])
	}
	return nil
}

func (t *topicReader) exposure(ctx context.Context, r *kgo.Record, received time.Time) (event.Exposure, error) {
	p, err := t.decoder.Pixel(r.Value, kafka.FormatOf(r))
	if err != nil {
		return event.Exposure{}, err
	}
	values, err := pixel.ParseURL(p.URL)
	switch {
	case err != nil:
		return event.Exposure{}, err
	case !pixel.Absent(p.ID):
		values.IdempotencyKey = p.ID
	case pixel.Absent(values.IdempotencyKey):
		// The first position, which a dead letter keeps through any redrive.
		origin := kafka.OriginOf(r)
		values.IdempotencyKey = fmt.Sprintf("%s/%d/%d", origin.Topic, origin.Partition, origin.Offset)
	}
	return t.opener.exposure(ctx, values, time.UnixMilli(p.At), received)
}
