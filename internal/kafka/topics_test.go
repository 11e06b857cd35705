package kafka_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/stream"
)

func TestCreateTopicsMakesOnlyThoseThatAreMissing(t *testing.T) {
	k := bareKafka(t)
	check(t, k.fake.CreateTopic(k.Name(stream.Exposures), 7, nil))
	if created := k.createTopics(); !slices.Equal(created, stream.Topics()[1:]) {
		t.Errorf("created %v", created)
	}
	if created := k.createTopics(); len(created) > 0 {
		t.Errorf("created %v again", created)
	}
	for topic, want := range map[stream.Topic]int{stream.Exposures: 7, stream.CapFires: 2, stream.PolicyChanges: 1} {
		if got := len(k.ranges(topic)); got != want {
			t.Errorf("%s has %d partitions", topic, got)
		}
	}
	check(t, k.CheckTopics(t.Context(), stream.Topics()...))
}

func TestCatalogRefusesATopicThatCouldLoseChanges(t *testing.T) {
	t.Parallel()
	for complaint, setup := range map[string]struct {
		partitions  int32
		name, value string
		deleted     int64
	}{
		"run `capline topics create`": {},
		"is compacted":                {1, "cleanup.policy", "compact,delete", 0},
		"its retention.ms is 1000000": {1, "retention.ms", "1000000", 0},
		"its retention.bytes is 5000": {1, "retention.bytes", "5000", 0},
		"must have one partition":     {2, "retention.ms", "-1", 0},
		"starts at offset 1":          {1, "retention.ms", "-1", 1},
	} {
		t.Run(complaint, func(t *testing.T) {
			k := bareKafka(t)
			if name := k.Name(stream.PolicyChanges); setup.partitions > 0 {
				config := map[string]string{"retention.ms": "-1"}
				config[setup.name] = setup.value
				check(t, k.fake.CreateTopic(name, setup.partitions, config))
				k.produce(stream.PolicyChanges, 0, encoded(put("campaign:1")))
				check(t, k.fake.DeleteRecords(name, 0, setup.deleted))
			}
			if _, err := k.Catalog(t.Context()); err == nil || !strings.Contains(err.Error(), complaint) {
				t.Errorf("Catalog says: %v", err)
			}
		})
	}
}

func TestConsumerRefusesToRunWithoutADeadLetterTopic(t *testing.T) {
	k := startKafka(t)
	check(t, k.fake.DeleteTopic(k.Name(stream.DeadLetters)))
	if err := k.Consumer(kafka.ConsumerConfig{Topic: topic, Program: program}).Run(t.Context()); err == nil || !strings.Contains(err.Error(), "capline.dead-letters does not exist") {
		t.Errorf("Run says: %v", err)
	}
}
