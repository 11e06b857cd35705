package doctor

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// Kafka examines the brokers, the topics and the consumer groups.
func (r *Report) Kafka(ctx context.Context, config stream.Config, retention policy.Retention) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s := subject{r, "Kafka"}
	cluster, err := kafka.Connect(ctx, config, zap.NewNop(), nil)
	if s.failed(err) {
		return
	}
	defer cluster.Close()
	examineBrokers(ctx, s, cluster)
	failures := r.Count(Failure)
	for _, topic := range stream.Topics() {
		examineTopic(ctx, subject{r, "topic " + cluster.Name(topic)}, cluster, topic, retention)
	}
	// No service starts on wrong topics, so their absence would be no news.
	if r.Count(Failure) == failures {
		for _, program := range []string{kafka.Ingest, kafka.ExposureWorker, kafka.CapfireWorker, kafka.PolicyReeval} {
			examineGroup(ctx, subject{r, "group " + cluster.Group(program)}, cluster, program)
		}
	}
}

// examineBrokers reaches each broker at the address that it advertises, which the
// first connection does not show to work.
func examineBrokers(ctx context.Context, s subject, cluster *kafka.Cluster) {
	brokers, err := cluster.Admin().ApiVersions(ctx)
	if s.failed(err) {
		return
	}
	// Brokers tell no release, and those that only imitate Kafka have none. What they
	// share is the version of the requests that they understand.
	kafka4, _ := kversion.V4_0_0().LookupMaxKeyVersion(kmsg.Produce.Int16())
	kafka3, _ := kversion.V3_0_0().LookupMaxKeyVersion(kmsg.Produce.Int16())
	oldest := "4"
	for _, broker := range brokers.Sorted() {
		if broker.Err != nil {
			s.add(Failure, "broker %d does not answer at the address that it advertises: check its advertised.listeners, and the network (%v)", broker.NodeID, broker.Err)
			continue
		}
		switch version, _ := broker.KeyMaxVersion(kmsg.Produce.Int16()); {
		case version < kafka3:
			s.warn("broker %d is older than Kafka 3, and Capline is tested on Kafka 4: upgrade it", broker.NodeID)
		case version < kafka4:
			oldest = "3"
		}
	}
	s.otherwise("brokers: %d, with the protocol of Kafka %s or later", len(brokers), oldest)
}

func examineTopic(ctx context.Context, s subject, cluster *kafka.Cluster, topic stream.Topic, retention policy.Retention) {
	if s.failed(cluster.CheckTopics(ctx, topic)) {
		return
	}
	config, configErr := cluster.TopicConfig(ctx, topic)
	metadata, metadataErr := cluster.Admin().Metadata(ctx, cluster.Name(topic))
	if s.failed(cmp.Or(configErr, metadataErr, metadata.Topics.Error())) {
		return
	}
	partitions := metadata.Topics[cluster.Name(topic)].Partitions
	examineCopies(s, partitions, len(metadata.Brokers), config)
	if topic == stream.Exposures {
		if kept, _ := strconv.ParseInt(config["retention.ms"], 10, 64); kept > 0 && kept < time.Duration(retention).Milliseconds() {
			s.warn("it keeps records for %s, less than CAPLINE_RETENTION, so a replay cannot restore all logs: set its retention.ms to %d",
				time.Duration(kept)*time.Millisecond, time.Duration(retention).Milliseconds())
		}
		if limit, _ := strconv.ParseInt(config["retention.bytes"], 10, 64); limit > 0 {
			s.warn("its retention.bytes can delete records before their time, and a replay would miss them: set it to -1")
		}
	}
	s.otherwise("partitions: %d, copies: %d", len(partitions), partitions.NumReplicas())
}

func examineCopies(s subject, partitions kadm.PartitionDetails, brokers int, config map[string]string) {
	copies := partitions.NumReplicas()
	needed, _ := strconv.Atoi(config["min.insync.replicas"])
	for _, partition := range partitions.Sorted() {
		if partition.Leader < 0 || len(partition.ISR) < min(needed, copies) {
			s.add(Failure, "partition %d takes no writes, with %d of its %d copies in sync: bring its brokers back", partition.Partition, len(partition.ISR), copies)
			break
		}
	}
	switch {
	case copies == 1 && brokers > 1:
		s.warn("it has one copy, which dies with one broker: raise its replication factor with kafka-reassign-partitions.sh")
	case copies >= 3 && needed < 2:
		s.warn("one copy is enough to acknowledge a record, which then dies with one broker: set its min.insync.replicas to 2")
	}
	if copies > 1 && config["unclean.leader.election.enable"] == "true" {
		s.warn("a copy that is behind can become the leader, and drop acknowledged records: set its unclean.leader.election.enable to false")
	}
}

func examineGroup(ctx context.Context, s subject, cluster *kafka.Cluster, program string) {
	groups, err := cluster.Admin().Lag(ctx, cluster.Group(program))
	group := groups[cluster.Group(program)]
	switch {
	case len(group.Members) > 0:
		s.otherwise("members: %d, records behind: %d", len(group.Members), group.Lag.Total())
	case err != nil:
		s.warn("it cannot be described: allow this user to describe it (%v)", err)
	default:
		s.warn("no %s is running with this CAPLINE_TOPIC_PREFIX: start one", program)
	}
}
