package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/stream"
)

// Range is the offsets from Start up to, and not including, End.
type Range struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// Ranges holds a Range for each of some partitions.
type Ranges map[int32]Range

// Len is the number of offsets in all the ranges.
func (r Ranges) Len() (n int64) {
	for _, one := range r {
		n += max(0, one.End-one.Start)
	}
	return n
}

// Ranges returns all that is now on a topic.
func (c *Cluster) Ranges(ctx context.Context, topic stream.Topic) (Ranges, error) {
	starts, startErr := c.Admin().ListStartOffsets(ctx, c.Name(topic))
	ends, endErr := c.Admin().ListEndOffsets(ctx, c.Name(topic))
	if err := cmp.Or(startErr, endErr, starts.Error(), ends.Error()); err != nil {
		return nil, fmt.Errorf("listing the offsets of %s: %w", c.Name(topic), err)
	}
	ranges := Ranges{}
	ends.Each(func(end kadm.ListedOffset) {
		start, _ := starts.Lookup(end.Topic, end.Partition)
		ranges[end.Partition] = Range{start.Offset, end.Offset}
	})
	return ranges, nil
}

// RangesSince returns what is now on a topic from each partition's first
// record at or after a time, and the timestamps of those records. It includes
// the records without a usable timestamp that may have come since then.
func (c *Cluster) RangesSince(ctx context.Context, topic stream.Topic, since time.Time) (Ranges, map[int32]time.Time, error) {
	starts, err := c.Admin().ListOffsetsAfterMilli(ctx, max(0, since.UnixMilli()), c.Name(topic))
	if err = cmp.Or(err, starts.Error()); err != nil {
		return nil, nil, fmt.Errorf("listing the offsets of %s: %w", c.Name(topic), err)
	}
	ranges, err := c.Ranges(ctx, topic)
	if err != nil {
		return nil, nil, err
	}
	all, firsts := maps.Clone(ranges), map[int32]time.Time{}
	starts.Each(func(start kadm.ListedOffset) {
		whole := ranges[start.Partition]
		ranges[start.Partition] = Range{max(whole.Start, start.Offset), whole.End}
		if start.Timestamp > 0 {
			firsts[start.Partition] = time.UnixMilli(start.Timestamp)
		}
	})
	return ranges, firsts, c.includeUndated(ctx, topic, ranges, all)
}

// Read passes the records in some ranges of a topic to handle, outside any
// consumer group, and returns handle's first error. Before each call it moves
// the ranges' starts past that batch, so they say where to resume once handle
// has succeeded.
func (c *Cluster) Read(ctx context.Context, topic stream.Topic, ranges Ranges, handle Handler) error {
	offsets := map[int32]kgo.Offset{}
	for partition, r := range ranges {
		if r.Start < r.End {
			offsets[partition] = kgo.NewOffset().At(r.Start)
		}
	}
	if len(offsets) == 0 {
		return nil
	}
	name := c.Name(topic)
	client, err := c.Client("", append(fetchOptions(), kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{name: offsets}))...)
	if err != nil {
		return err
	}
	defer client.Close()

	for ranges.Len() > 0 {
		const quiet = 5 * time.Second
		fetches := fill(ctx, client, poll(ctx, client, quiet, MaxBatch), MaxBatch)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if refused(fetches) {
			return fmt.Errorf("reading topic %s: %w", name, kerr.TopicAuthorizationFailed)
		}
		logFetchErrors(c.log, fetches)
		if fetches.NumRecords() == 0 {
			if err := c.skipExpired(ctx, topic, ranges); err != nil {
				return err
			}
			continue
		}
		batch := &Batch{Records: make([]*kgo.Record, 0, fetches.NumRecords())}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			r := ranges[p.Partition]
			for _, record := range p.Records {
				if record.Offset < r.End && !record.Attrs.IsControl() {
					batch.Records = append(batch.Records, record)
				}
				r.Start = min(record.Offset+1, r.End)
			}
			ranges[p.Partition] = r
			if r.Start == r.End {
				client.RemoveConsumePartitions(map[string][]int32{name: {p.Partition}})
			}
		})
		if err := handle(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// refused reports whether the account lacks the right to read. Waiting does not mend that.
func refused(fetches kgo.Fetches) bool {
	return slices.ContainsFunc(fetches.Errors(), func(e kgo.FetchError) bool { return errors.Is(e.Err, kerr.TopicAuthorizationFailed) })
}

// skipExpired moves ranges past what Kafka has deleted since they were listed,
// which a reader would wait for in vain.
func (c *Cluster) skipExpired(ctx context.Context, topic stream.Topic, ranges Ranges) error {
	present, err := c.Ranges(ctx, topic)
	if err != nil {
		return err
	}
	for partition, r := range ranges {
		ranges[partition] = Range{max(r.Start, present[partition].Start), min(r.End, present[partition].End)}
	}
	return nil
}
