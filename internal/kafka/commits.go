package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"
)

const (
	// commitInterval bounds the work that a crash repeats.
	commitInterval = 250 * time.Millisecond
	commitTimeout  = 5 * time.Second
	// A member that rejoins after a pause can commit old offsets over their new
	// owner's. On a quiet topic, only committing again every so often mends that.
	recommitInterval = 3 * time.Second
)

// checkpoint travels in a committed offset's metadata.
type checkpoint struct {
	V int `json:"v"`
	// Topic is the one in which the offset was reached.
	Topic TopicID `json:"topic,omitempty"`
	// At is the timestamp of the record before the offset, in Unix milliseconds.
	At   int64           `json:"at,omitempty"`
	Note json.RawMessage `json:"note,omitempty"`
}

const checkpointVersion = 2

// parseCheckpoint returns nothing for an offset that another tool or release 0.1.0 has set.
func parseCheckpoint(metadata string) (point checkpoint) {
	if json.Unmarshal([]byte(metadata), &point) != nil || point.V != checkpointVersion {
		return checkpoint{}
	}
	return point
}

func (c *Consumer) commitUntilDone(ctx context.Context, client *kgo.Client) {
	commits, recommits := time.Tick(commitInterval), time.Tick(recommitInterval)
	for {
		select {
		case <-commits:
			c.commit(ctx, client, nil)
		case <-recommits:
			c.owned.recommit()
		case <-ctx.Done():
			return
		}
	}
}

// commit stores what has been handled, and then gives up the leaving
// partitions. What fails to commit is tried again next time, or is handled again.
func (c *Consumer) commit(ctx context.Context, client *kgo.Client, leaving []int32) {
	// One commit at a time, and none for a partition that has left: it could undo its next owner's.
	c.committing.Lock()
	defer c.committing.Unlock()
	defer c.owned.release(leaving)

	claims := c.owned.uncommitted()
	if len(claims) == 0 {
		return
	}
	offsets := map[int32]kgo.EpochOffset{}
	for partition, claim := range claims {
		offsets[partition] = claim.handled
	}
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error { return c.addCheckpoints(request, claims) })
	client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{c.topic: offsets},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
			if err == nil {
				err = c.noteCommitted(response, claims)
			}
			if err != nil && !errors.Is(err, context.Canceled) {
				c.log.Warn("committing offsets", zap.Error(err))
			}
		})
}

func (c *Consumer) addCheckpoints(request *kmsg.OffsetCommitRequest, claims map[int32]claim) error {
	point := checkpoint{V: checkpointVersion, Topic: c.cluster.TopicID(c.config.Topic)}
	if c.config.Note != nil {
		point.Note = c.config.Note()
	}
	for _, topic := range request.Topics {
		for i, partition := range topic.Partitions {
			point.At = claims[partition.Partition].at
			metadata, err := json.Marshal(point)
			if err != nil {
				return err
			}
			topic.Partitions[i].Metadata = new(string(metadata))
		}
	}
	return nil
}

func (c *Consumer) noteCommitted(response *kmsg.OffsetCommitResponse, claims map[int32]claim) (err error) {
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if partition.ErrorCode != 0 {
				err = kerr.ErrorForCode(partition.ErrorCode)
				continue
			}
			c.owned.committed(partition.Partition, claims[partition.Partition])
		}
	}
	return err
}

// resume takes up a partition where the group's last commit left it.
func (o *ownership) resume(committed kmsg.OffsetFetchResponseTopicPartition) {
	o.mu.Lock()
	defer o.mu.Unlock()
	c := o.claims[committed.Partition]
	if c == nil || c.handled.Offset >= 0 {
		return
	}
	if c.unread = committed.Offset < 0; c.unread {
		return
	}
	// Committing it again replaces the note of the partition's last owner.
	c.handled.Offset, c.dirty = committed.Offset, true
	if committed.Metadata != nil {
		c.at = parseCheckpoint(*committed.Metadata).At
	}
}

// uncommitted returns a copy of each claim that has something to commit.
func (o *ownership) uncommitted() map[int32]claim {
	o.mu.Lock()
	defer o.mu.Unlock()
	dirty := map[int32]claim{}
	for p, c := range o.claims {
		if c.dirty {
			dirty[p] = *c
		}
	}
	return dirty
}

// recommit has the next commit store every offset that is known.
func (o *ownership) recommit() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range o.claims {
		c.dirty = c.handled.Offset >= 0
	}
}

// committed notes that Kafka has stored a claim as uncommitted returned it.
func (o *ownership) committed(partition int32, stored claim) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if c := o.claims[partition]; c != nil && c.handled == stored.handled {
		c.dirty = false
	}
}
