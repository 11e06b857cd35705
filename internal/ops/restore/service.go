package restore

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/kafka/counter"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/store"
)

const (
	// pollInterval is how soon one part of a restore hears that another has ended.
	pollInterval = 50 * time.Millisecond
	// stepTimeout keeps a frozen server from holding the keeper after another has taken its place.
	stepTimeout = 5 * time.Second
)

// Dependencies are what a Service works on.
type Dependencies struct {
	Deployment *deployment.Deployment
	Kafka      *kafka.Cluster
	Catalog    *kafka.Catalog
	Logs       *logstore.Logs
	// Store is that of the logs.
	Store    store.Sharded
	CapStore capstate.Store
	// Counter and Sweeper are for this service alone, and keep no metrics.
	Counter *counter.Counter
	Sweeper *sweep.Sweeper
	// Owns reports whether this worker now has a partition of the exposures topic.
	Owns func(partition int32) bool
	Log  *zap.Logger
}

// Service is one exposure worker's part in keeping the stores complete.
type Service struct {
	Dependencies
	tasks  sync.WaitGroup
	losses *prometheus.CounterVec
	// outages and refusals keep one trouble from being logged at every step.
	outages, refusals rate.Sometimes
}

// New returns a service. metrics may be nil.
func New(dependencies Dependencies, metrics prometheus.Registerer) *Service {
	s := &Service{Dependencies: dependencies, losses: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "capline_restore_losses_total", Help: "Times that a store was found to have lost data, by cause.",
	}, []string{"cause"})}
	s.outages.Interval, s.refusals.Interval = 10*time.Second, time.Minute
	for _, cause := range deployment.Losses() {
		s.losses.WithLabelValues(string(cause)) // A series that starts at zero shows its first increase.
	}
	return s
}

// Ready is always nil: live traffic is counted during a restore.
func (*Service) Ready() error { return nil }

// Run works until ctx ends. Another worker then goes on from the record and the bookmarks.
func (s *Service) Run(ctx context.Context) error {
	s.tasks.Go(func() {
		for deployment.Sleep(ctx, 2*pollInterval) {
			_ = kafka.Retry(ctx, s.Log, func() error { return s.feed(ctx) }) // It fails only when ctx ends.
		}
	})
	for deployment.Sleep(ctx, 2*pollInterval) {
		s.keep(ctx)
	}
	s.tasks.Wait()
	return nil
}

// keep is the keeper for as long as this worker owns the first partition.
func (s *Service) keep(ctx context.Context) {
	k := &keeper{Service: s}
	defer k.stopTask()
	for s.Owns(0) {
		bounded, cancel := context.WithTimeout(ctx, stepTimeout)
		err := k.step(bounded)
		if cancel(); err != nil && ctx.Err() == nil {
			s.outages.Do(func() { s.Log.Warn("keeping the stores' record", zap.Error(err)) })
		}
		if !deployment.Sleep(ctx, s.Deployment.Latest().Interval()) {
			return
		}
	}
}
