package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/capline/pkg/stream"
)

// Committed returns the offset up to which a program has handled each
// partition of a topic. A partition that it has not begun is left out.
func (c *Cluster) Committed(ctx context.Context, topic stream.Topic, program string) (map[int32]int64, error) {
	commits, err := c.Commits(ctx, topic, program)
	committed := map[int32]int64{}
	for partition, commit := range commits {
		committed[partition] = commit.Offset
	}
	return committed, err
}

func (c *Cluster) groupOffsets(ctx context.Context, topic stream.Topic, program string) (map[int32]kadm.OffsetResponse, error) {
	// A new cluster makes its groups' coordinators only when it is first asked for one, which takes some seconds.
	offsets, err := backoff.Retry(ctx, func() (kadm.OffsetResponses, error) {
		offsets, err := c.Admin().FetchOffsets(ctx, c.Group(program))
		if err == nil {
			err = offsets.Error()
		}
		if err != nil && !kerr.IsRetriable(err) {
			err = backoff.Permanent(err)
		}
		return offsets, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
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

// Commit is an offset that a program has committed, and its ConsumerConfig.Note, if it had one.
type Commit struct {
	Offset int64
	Note   json.RawMessage
}

// Commits is Committed with the notes.
func (c *Cluster) Commits(ctx context.Context, topic stream.Topic, program string) (map[int32]Commit, error) {
	offsets, err := c.groupOffsets(ctx, topic, program)
	commits := map[int32]Commit{}
	for partition, offset := range offsets {
		if offset.At >= 0 {
			commits[partition] = Commit{offset.At, parseCheckpoint(offset.Metadata).Note}
		}
	}
	return commits, err
}
