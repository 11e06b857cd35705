package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/capline/pkg/stream"
)

// Committed returns the offset up to which a program has handled each
// partition of a topic. A partition that it has not begun is left out.
func (c *Cluster) Committed(ctx context.Context, topic stream.Topic, program string) (map[int32]int64, error) {
	offsets, err := c.groupOffsets(ctx, topic, program)
	if err != nil {
		return nil, err
	}
	committed := map[int32]int64{}
	for partition, offset := range offsets {
		if offset.At >= 0 {
			committed[partition] = offset.At
		}
	}
	return committed, nil
}

func (c *Cluster) groupOffsets(ctx context.Context, topic stream.Topic, program string) (map[int32]kadm.OffsetResponse, error) {
	offsets, err := c.Admin().FetchOffsets(ctx, c.Group(program))
	if err == nil {
		err = offsets.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("reading the offsets of group %s: %w", c.Group(program), err)
	}
	return offsets[c.Name(topic)], nil
}

// AwaitHandled returns once a program has handled all that is now on a topic.
func (c *Cluster) AwaitHandled(ctx context.Context, topic stream.Topic, program string) error {
	ranges, err := c.Ranges(ctx, topic)
	if err != nil {
		return err
	}
	for {
		committed, err := c.Committed(ctx, topic, program)
		if err != nil {
			return err
		}
		for partition, r := range ranges {
			ranges[partition] = Range{max(r.Start, committed[partition]), r.End}
		}
		if ranges.Len() == 0 {
			return nil
		}
		select {
		case <-time.After(commitInterval / 5):
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s, which is %d records behind: %w", program, ranges.Len(), context.Cause(ctx))
		}
	}
}
