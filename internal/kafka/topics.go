package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// Layout says how CreateTopics makes topics.
type Layout struct {
	Partitions int32 `name:"partitions" default:"12" help:"Partitions of the exposures, cap-fires and pixels topics: the most instances of a worker that can share the work."`

	Replication int16 `name:"replication-factor" default:"0" help:"Copies of each partition. 0 takes three, or as many as there are brokers."`
}

// transientRetention is how long a topic that is only a queue keeps records:
// long enough for a consumer that is down over a holiday.
const transientRetention = 7 * 24 * time.Hour

func topicSettings(t stream.Topic, layout Layout, retention policy.Retention) (partitions int32, configs map[string]*string) {
	partitions, keep := layout.Partitions, time.Duration(retention).Milliseconds()
	switch t {
	case stream.PolicyChanges:
		partitions, keep = 1, -1
	case stream.DeadLetters:
		partitions = 1
	case stream.CapFires, stream.Pixels:
		keep = min(keep, transientRetention.Milliseconds())
	case stream.Exposures:
	}
	configs = map[string]*string{
		"cleanup.policy":  new("delete"),
		"retention.ms":    new(strconv.FormatInt(keep, 10)),
		"retention.bytes": new("-1"),
		// With one copy in sync, an acknowledged record can die with one broker.
		"min.insync.replicas": new(strconv.Itoa(max(1, int(layout.Replication)-1))),
	}
	if t != stream.PolicyChanges {
		// Kafka deletes whole segments, so this bounds how long a record outlives its retention.
		configs["segment.ms"] = new(strconv.FormatInt((24 * time.Hour).Milliseconds(), 10))
	}
	return partitions, configs
}

// CreateTopics makes the topics that do not exist, and returns which it made.
// Existing ones are left as they are.
func (c *Cluster) CreateTopics(ctx context.Context, layout Layout, retention policy.Retention) (created []stream.Topic, err error) {
	if layout.Partitions < 1 || layout.Replication < 0 {
		return nil, errors.New("CAPLINE_PARTITIONS must be at least 1, and CAPLINE_REPLICATION_FACTOR at least 0")
	}
	if layout.Replication == 0 {
		brokers, err := c.Admin().ListBrokers(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing brokers: %w", err)
		}
		layout.Replication = int16(min(3, len(brokers)))
	}
	for _, topic := range stream.Topics() {
		partitions, configs := topicSettings(topic, layout, retention)
		switch _, err := c.Admin().CreateTopic(ctx, partitions, layout.Replication, configs, c.Name(topic)); {
		case err == nil:
			created = append(created, topic)
		case !errors.Is(err, kerr.TopicAlreadyExists):
			return created, fmt.Errorf("creating topic %s: %w", c.Name(topic), err)
		}
	}
	// Brokers learn of a new topic a moment after the controller has made it.
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, c.CheckTopics(ctx, created...) },
		backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(10*time.Second))
	return created, err
}

// CheckTopics adds to the checks of package stream that the policy-changes topic holds the whole catalog.
// From then on a TopicWatch looks after the topics.
func (c *Cluster) CheckTopics(ctx context.Context, topics ...stream.Topic) error {
	err := c.Cluster.CheckTopics(ctx, topics...)
	if err == nil && slices.Contains(topics, stream.PolicyChanges) {
		err = c.checkWholeHistory(ctx)
	}
	if err != nil {
		return err
	}
	return c.rememberTopicIDs(ctx, topics)
}

func (c *Cluster) checkWholeHistory(ctx context.Context) error {
	config, err := c.TopicConfig(ctx, stream.PolicyChanges)
	if err != nil {
		return err
	}
	name := c.Name(stream.PolicyChanges)
	for _, limit := range []string{"retention.ms", "retention.bytes"} {
		if value := config[limit]; value != "" && !strings.HasPrefix(value, "-") {
			return fmt.Errorf("topic %s is the only copy of the catalog, but its %s is %s: set it to -1", name, limit, value)
		}
	}
	ranges, err := c.Ranges(ctx, stream.PolicyChanges)
	switch {
	case err != nil:
		return err
	case len(ranges) != 1:
		return fmt.Errorf("topic %s must have one partition, so that changes have one order, but it has %d: make it anew", name, len(ranges))
	case ranges[0].Start != 0:
		return fmt.Errorf("topic %s starts at offset %d, so part of the catalog is gone: restore it, or make it anew and apply the catalog again", name, ranges[0].Start)
	}
	return nil
}
