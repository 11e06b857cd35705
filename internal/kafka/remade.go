package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/capline/pkg/stream"
)

// TopicID tells a topic from one that is made again under its name. It is empty if the broker gives none.
type TopicID string

func (c *Cluster) askTopicID(ctx context.Context, topic stream.Topic) (TopicID, error) {
	metadata, err := c.Admin().Metadata(ctx, c.Name(topic))
	detail := metadata.Topics[c.Name(topic)]
	if err = errors.Join(err, detail.Err); err != nil {
		return "", fmt.Errorf("looking up topic %s: %w", c.Name(topic), err)
	}
	if id := uuid.UUID(detail.ID); id != uuid.Nil {
		return TopicID(id.String()), nil
	}
	return "", nil
}

func (c *Cluster) rememberTopicIDs(ctx context.Context, topics []stream.Topic) error {
	for _, topic := range topics {
		id, err := c.askTopicID(ctx, topic)
		if err != nil {
			return err
		}
		c.topicIDs.LoadOrStore(topic, id)
	}
	return nil
}

// TopicID returns the id that a topic had when CheckTopics first passed it.
func (c *Cluster) TopicID(topic stream.Topic) TopicID {
	stored, _ := c.topicIDs.Load(topic)
	id, _ := stored.(TopicID)
	return id
}

// TopicWatch ends a program when a topic that it has checked is deleted or made
// again. The Kafka client never takes up the new topic, and the program's offsets
// and catalog belong to the old one, so only a restart mends it.
type TopicWatch struct{ Cluster *Cluster }

const (
	topicWatchInterval = 2 * time.Second
	// One broker can be behind with its metadata, so a topic is deleted only when it is missing so many times in a row.
	missesOfDeleted = 3
)

// Ready implements app.Service.
func (TopicWatch) Ready() error { return nil }

// Run returns nil when ctx ends.
func (w TopicWatch) Run(ctx context.Context) error {
	misses := map[stream.Topic]int{}
	for ticks := time.Tick(topicWatchInterval); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
		for _, topic := range stream.Topics() {
			if err := w.check(ctx, topic, misses); err != nil {
				return err
			}
		}
	}
}

func (w TopicWatch) check(ctx context.Context, topic stream.Topic, misses map[stream.Topic]int) error {
	if _, used := w.Cluster.topicIDs.Load(topic); !used {
		return nil
	}
	switch id, err := w.Cluster.askTopicID(ctx, topic); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		if misses[topic]++; misses[topic] == missesOfDeleted {
			return fmt.Errorf("topic %s was deleted: run `capline topics create`, and start this program again", w.Cluster.Name(topic))
		}
	case err != nil: // Whatever uses the topic meets the same outage, and reports it.
	case madeAgain(w.Cluster.TopicID(topic), id):
		return fmt.Errorf("topic %s was deleted and made again: start this program again", w.Cluster.Name(topic))
	default:
		misses[topic] = 0
	}
	return nil //nolint:nilerr // An outage is no reason to exit.
}

func madeAgain(before, now TopicID) bool { return before != "" && now != "" && before != now }

// ofEarlierTopic reports whether an offset was reached in a topic that has since been made again.
// Kafka drops a deleted topic's offsets, but a member that has not yet noticed commits them anew.
func (c *Consumer) ofEarlierTopic(metadata *string) bool {
	var point checkpoint
	return metadata != nil && json.Unmarshal([]byte(*metadata), &point) == nil && madeAgain(point.Topic, c.cluster.TopicID(c.config.Topic))
}

func (c *Consumer) onOffsetsFetched(_ context.Context, _ *kgo.Client, fetched *kmsg.OffsetFetchResponse) error {
	c.outdated = nil
	for _, topic := range fetched.Topics {
		for _, partition := range topic.Partitions {
			if c.ofEarlierTopic(partition.Metadata) {
				c.outdated = append(c.outdated, partition.Partition)
			} else {
				c.owned.resume(partition)
			}
		}
	}
	return nil
}

// restartOutdated is called right after onOffsetsFetched.
func (c *Consumer) restartOutdated(_ context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	for _, partition := range c.outdated {
		if _, assigned := offsets[c.topic][partition]; assigned {
			offsets[c.topic][partition] = kgo.NewOffset().AtStart()
		}
	}
	return offsets, nil
}
