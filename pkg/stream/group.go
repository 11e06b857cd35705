package stream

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
	// A dead member's partitions move after the session timeout plus one
	// heartbeat and a rebalance: about 11 s.
	sessionTimeout    = 9 * time.Second
	heartbeatInterval = time.Second
	// commitInterval bounds the work that a crash repeats.
	commitInterval = 250 * time.Millisecond
	commitTimeout  = 5 * time.Second
	// A member that rejoins after a pause can commit old offsets over their new
	// owner's. On a quiet topic, only committing again every so often mends that.
	recommitInterval = 3 * time.Second
	// revokeGrace lets a batch finish before its partitions move. A stalled one is abandoned.
	revokeGrace = 2 * time.Second
)

func (c *Consumer) groupOptions(group string) []kgo.Opt {
	return []kgo.Opt{
		kgo.ConsumeTopics(c.topic),
		kgo.ConsumerGroup(group),
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(heartbeatInterval),
		kgo.DisableAutoCommit(),
		// Rebalances wait only while a poll is tied to its claims, never for a
		// handler: an outage would get the member evicted.
		kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(c.onAssigned),
		kgo.OnOffsetsFetched(c.onOffsetsFetched),
		kgo.OnPartitionsRevoked(c.onRevoked),
		kgo.OnPartitionsLost(c.onLost),
	}
}

// Ready returns an error until the consumer has joined its group.
func (c *Consumer) Ready() error {
	if !c.joined.Load() {
		return errors.New("not in the consumer group of " + c.topic)
	}
	return nil
}

func (c *Consumer) onAssigned(_ context.Context, client *kgo.Client, assigned map[string][]int32) {
	// A partition changes hands only when the group's generation grows.
	_, generation := client.GroupMetadata()
	c.owned.assign(assigned[c.topic], Epoch(generation))
	c.joined.Store(true)
}

func (c *Consumer) onOffsetsFetched(_ context.Context, _ *kgo.Client, fetched *kmsg.OffsetFetchResponse) error {
	for _, topic := range fetched.Topics {
		for _, partition := range topic.Partitions {
			c.owned.resume(partition)
		}
	}
	return nil
}

func (c *Consumer) onRevoked(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
	partitions := revoked[c.topic]
	if len(partitions) == 0 {
		return
	}
	c.owned.awaitIdle(partitions, revokeGrace)
	c.commit(ctx, client, partitions)
}

func (c *Consumer) onLost(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	c.joined.Store(false)
	c.owned.release(lost[c.topic])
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
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error { return addCheckpoints(request, claims) })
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

func addCheckpoints(request *kmsg.OffsetCommitRequest, claims map[int32]claim) error {
	for _, topic := range request.Topics {
		for i, partition := range topic.Partitions {
			point := claims[partition.Partition].checkpoint
			point.V = checkpointVersion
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
