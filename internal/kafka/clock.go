package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/stream"
)

// year2000 is in Unix seconds. An earlier timestamp is absent (-1), or was given in seconds.
const year2000 = 946684800

func dated(r *kgo.Record) bool { return r.Timestamp.Unix() >= year2000 }

// ProducedAt returns a record's timestamp, or now if that is absent or before the year 2000.
func ProducedAt(r *kgo.Record, now time.Time) time.Time {
	if dated(r) {
		return r.Timestamp
	}
	return now
}

// includeUndated widens ranges that a search by time has found, since that passes over records
// without a usable timestamp. A range that comes right after one starts where its partition does.
func (c *Cluster) includeUndated(ctx context.Context, topic stream.Topic, found, whole Ranges) error {
	before := Ranges{}
	for partition, r := range found {
		before[partition] = Range{max(r.Start-1, whole[partition].Start), r.Start}
	}
	return c.Read(ctx, topic, before, func(_ context.Context, batch *Batch) error {
		for _, r := range batch.Records {
			if !dated(r) {
				found[r.Partition] = whole[r.Partition]
			}
		}
		return nil
	})
}
