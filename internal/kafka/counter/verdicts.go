package counter

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

var errWasAhead = &event.Rejection{Reason: event.InFuture, Detail: "it was ahead of the worker's clock when it first came"}

// attempt names one record of the exposures topic. Its dead letter has the same name, and a redriven copy another.
type attempt uint64

func attemptOf(r *kgo.Record) attempt {
	origin := kafka.OriginOf(r)
	redrives, _ := kafka.Header(r, kafka.HeaderRedrives)
	// The value tells apart the records of a topic that was made anew.
	return attempt(xxh3.Hash(fmt.Appendf(nil, "%s %d %d %s %s", origin.Topic, origin.Partition, origin.Offset, redrives, r.Value)))
}

// RecallVerdicts makes the counter reject the records that the dead letters show to have been in the
// future. No other verdict depends on the worker's clock, so reading them again later would count them.
// If the account may not read the dead letters, it only warns.
func (c *Counter) RecallVerdicts(ctx context.Context, cluster *kafka.Cluster, log *zap.Logger) error {
	ranges, err := cluster.Ranges(ctx, stream.DeadLetters)
	if err != nil {
		return err
	}
	c.wasAhead = map[attempt]struct{}{}
	err = cluster.Read(ctx, stream.DeadLetters, ranges, func(_ context.Context, batch *kafka.Batch) error {
		for _, letter := range batch.Records {
			if reason, _ := kafka.Header(letter, kafka.HeaderReason); event.Reason(reason) == event.InFuture {
				c.wasAhead[attemptOf(letter)] = struct{}{}
			}
		}
		return nil
	})
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		log.Warn("this Kafka account may not read the dead letters: an event that was set aside as in the future counts if its time has come")
		return nil
	}
	return err
}

func (c *Counter) recalled(r *kgo.Record) error {
	if len(c.wasAhead) == 0 {
		return nil
	}
	if _, found := c.wasAhead[attemptOf(r)]; found {
		return errWasAhead
	}
	return nil
}
