package stream

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/capline/pkg/policy"
)

// Topic is one of Capline's topics, without the prefix.
type Topic string

// The topics.
const (
	Exposures     Topic = "exposures"
	CapFires      Topic = "cap-fires"
	PolicyChanges Topic = "policy-changes"
	Pixels        Topic = "pixels"
	DeadLetters   Topic = "dead-letters"
)

// Topics lists every topic.
func Topics() []Topic { return []Topic{Exposures, CapFires, PolicyChanges, Pixels, DeadLetters} }

// Layout says how CreateTopics makes topics.
type Layout struct {
	Partitions int32 `name:"partitions" default:"12" help:"Partitions of the exposures, cap-fires and pixels topics: the most instances of a worker that can share the work."`

	Replication int16 `name:"replication-factor" default:"0" help:"Copies of each partition. 0 takes three, or as many as there are brokers."`
}

// transientRetention is how long a topic that is only a queue keeps records:
// long enough for a consumer that is down over a holiday.
const transientRetention = 7 * 24 * time.Hour

func (t Topic) settings(layout Layout, retention policy.Retention) (partitions int32, configs map[string]*string) {
	partitions, keep := layout.Partitions, time.Duration(retention).Milliseconds()
	switch t {
	case PolicyChanges:
		partitions, keep = 1, -1
	case DeadLetters:
		partitions = 1
	case CapFires, Pixels:
		keep = min(keep, transientRetention.Milliseconds())
	case Exposures:
	}
	configs = map[string]*string{
		"cleanup.policy":  new("delete"),
		"retention.ms":    new(strconv.FormatInt(keep, 10)),
		"retention.bytes": new("-1"),
		// With one copy in sync, an acknowledged record can die with one broker.
		"min.insync.replicas": new(strconv.Itoa(max(1, int(layout.Replication)-1))),
	}
	if t != PolicyChanges {
		// Kafka deletes whole segments, so this bounds how long a record outlives its retention.
		configs["segment.ms"] = new(strconv.FormatInt((24 * time.Hour).Milliseconds(), 10))
	}
	return partitions, configs
}

// CreateTopics makes the topics that do not exist, and returns which it made.
// Existing ones are left as they are.
func (c *Cluster) CreateTopics(ctx context.Context, layout Layout, retention policy.Retention) (created []Topic, err error) {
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
	for _, topic := range Topics() {
		partitions, configs := topic.settings(layout, retention)
		switch _, err := c.Admin().CreateTopic(ctx, partitions, layout.Replication, configs, c.Name(topic)); {
		case err == nil:
			created = append(created, topic)
		case !errors.Is(err, kerr.TopicAlreadyExists):
			return created, fmt.Errorf("creating topic %s: %w", c.Name(topic), err)
		}
	}
	// Brokers learn of a new topic a moment after the controller has made it.
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, c.CheckTopics(ctx, created...) },
		backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(connectTimeout))
	return created, err
}

// TopicConfig returns a topic's settings by their Kafka names.
func (c *Cluster) TopicConfig(ctx context.Context, topic Topic) (map[string]string, error) {
	described, err := c.Admin().DescribeTopicConfigs(ctx, c.Name(topic))
	if err != nil {
		return nil, fmt.Errorf("describing topic %s: %w", c.Name(topic), err)
	}
	config := map[string]string{}
	for _, resource := range described {
		if errors.Is(resource.Err, kerr.UnknownTopicOrPartition) {
			return nil, fmt.Errorf("topic %s does not exist: run `capline topics create`, or check CAPLINE_TOPIC_PREFIX", c.Name(topic))
		}
		if resource.Err != nil {
			return nil, fmt.Errorf("describing topic %s: %w", c.Name(topic), resource.Err)
		}
		for _, entry := range resource.Configs {
			config[entry.Key] = entry.MaybeValue()
		}
	}
	return config, nil
}

// CheckTopics returns an error when a topic is missing, or is set up in a way
// that would silently lose data.
func (c *Cluster) CheckTopics(ctx context.Context, topics ...Topic) error {
	for _, topic := range topics {
		config, err := c.TopicConfig(ctx, topic)
		if err != nil {
			return err
		}
		if strings.Contains(config["cleanup.policy"], "compact") {
			return fmt.Errorf("topic %s is compacted, which drops records that share a key: set its cleanup.policy to delete", c.Name(topic))
		}
		if topic == PolicyChanges {
			if err := c.checkWholeHistory(ctx, config); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cluster) checkWholeHistory(ctx context.Context, config map[string]string) error {
	name := c.Name(PolicyChanges)
	for _, limit := range []string{"retention.ms", "retention.bytes"} {
		if value := config[limit]; value != "" && !strings.HasPrefix(value, "-") {
			return fmt.Errorf("topic %s is the only copy of the catalog, but its %s is %s: set it to -1", name, limit, value)
		}
	}
	ranges, err := c.Ranges(ctx, PolicyChanges)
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
