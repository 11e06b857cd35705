// Package kafka is how Capline's own programs use Kafka.
//
// From a [Cluster] come the one consume-retry-commit loop ([Consumer]), bounded
// reads of a topic ([Cluster.Read]), and the [Catalog], which folds the
// policy-changes topic into snapshots. Package stream makes the connections.
package kafka

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"example.com/capline/pkg/stream"
)

// Cluster is a stream.Cluster that can also consume, and make topics.
type Cluster struct {
	*stream.Cluster
	log     *zap.Logger
	metrics prometheus.Registerer
	// topicIDs holds the TopicID of each stream.Topic that has been checked.
	topicIDs sync.Map
}

// Connect checks the settings and that a broker answers. metrics may be nil.
func Connect(ctx context.Context, config stream.Config, log *zap.Logger, metrics prometheus.Registerer) (*Cluster, error) {
	cluster, err := stream.Connect(ctx, config, log, metrics)
	if err != nil {
		return nil, err
	}
	return &Cluster{Cluster: cluster, log: log, metrics: metrics}, nil
}

// The programs that consume a topic. Each has a consumer group of its name.
const (
	Ingest         = "ingest"
	ExposureWorker = "exposure-worker"
	CapfireWorker  = "capfire-worker"
	PolicyReeval   = "policy-reeval"
)

// Group returns the full name of a program's consumer group, which has the topics' prefix.
func (c *Cluster) Group(program string) string { return c.Name(stream.Topic(program)) }
