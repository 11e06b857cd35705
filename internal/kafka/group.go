package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// A dead member's partitions move after the session timeout plus one
	// heartbeat and a rebalance: about 11 s.
	sessionTimeout    = 9 * time.Second
	heartbeatInterval = time.Second
	// revokeGrace lets a batch finish before its partitions move. A stalled one is abandoned.
	revokeGrace = 2 * time.Second
)

func (c *Consumer) groupOptions(group string) []kgo.Opt {
	return []kgo.Opt{
		kgo.ClientID("capline-" + c.config.Program + "-consumer" + readsSealedLogs),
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
		kgo.AdjustFetchOffsetsFn(c.restartOutdated),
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
