package stream

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/capline/internal/support/setting"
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

// TopicConfig returns a topic's settings by their Kafka names.
func (c *Cluster) TopicConfig(ctx context.Context, topic Topic) (map[string]string, error) {
	described, err := c.Admin().DescribeTopicConfigs(ctx, c.Name(topic))
	if err != nil {
		return nil, fmt.Errorf("describing topic %s: %w", c.Name(topic), err)
	}
	config := map[string]string{}
	for _, resource := range described {
		if errors.Is(resource.Err, kerr.UnknownTopicOrPartition) {
			return nil, fmt.Errorf("topic %s does not exist: run `capline topics create`, or check %s", c.Name(topic), setting.TopicPrefix)
		}
		if resource.Err != nil {
			return nil, fmt.Errorf("describing topic %s: %w", c.Name(topic), resource.Err)
		}
		for _, one := range resource.Configs {
			config[one.Key] = one.MaybeValue()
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
	}
	return nil
}
