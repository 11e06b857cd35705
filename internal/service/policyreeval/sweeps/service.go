// Package sweeps follows the policy-changes topic, and has a sweeper repair cap state after each change.
package sweeps

import (
	"context"

	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/internal/service/backends"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// Service sweeps after each change on the policy-changes topic. The topic has
// one partition, so one instance sweeps and the others stand by.
type Service struct {
	*sweep.Sweeper
	kafka      *kafka.Cluster
	consumer   *kafka.Consumer
	deployment *deployment.Deployment

	// A sweep takes in changes beyond its batch. swept is how far it went, which
	// holds for as long as batches follow on from the offset next.
	swept catalog.Revision
	next  int64
}

// New returns a service that has not yet joined its group.
func New(config sweep.Config, b *backends.Backends) *Service {
	dependencies := sweep.Dependencies{Catalog: b.Catalog, Logs: b.Logs, Caps: b.Caps, Publisher: b.Publisher, Notes: b.LogStore}
	s := &Service{Sweeper: sweep.New(config, dependencies, b.Metrics), kafka: b.Kafka, deployment: b.Deployment}
	s.consumer = b.Kafka.Consumer(kafka.ConsumerConfig{Topic: stream.PolicyChanges, Program: kafka.PolicyReeval, Handle: s.handle, Note: b.Deployment.Note, Resumable: true})
	return s
}

// Run sweeps until ctx ends. A change's offset is committed only when its
// sweep is done and the cap writer has applied what it published.
func (s *Service) Run(ctx context.Context) error { return s.consumer.Run(ctx) }

// Ready returns an error until the service has joined its group.
func (s *Service) Ready() error { return s.consumer.Ready() }

func (s *Service) handle(ctx context.Context, batch *kafka.Batch) error {
	// A sweep over missing logs would find nobody to cap, and say that it was done.
	if err := s.deployment.CheckWhole(ctx); err != nil {
		return err
	}
	first, last := batch.Records[0].Offset, batch.Records[len(batch.Records)-1].Offset
	if first != s.next {
		s.swept = 0
	}
	result, err := s.Sweep(ctx, max(s.swept, catalog.Revision(first)), catalog.Revision(last+1))
	if err == nil && result.Published {
		err = s.kafka.AwaitHandled(ctx, stream.CapFires, kafka.CapfireWorker)
	}
	if err == nil {
		err = s.deployment.CheckWhole(ctx)
	}
	if err != nil {
		return err
	}
	s.swept, s.next = result.Revision, last+1

	var decoder event.Decoder
	for _, r := range batch.Records {
		if _, err := kafka.ChangeOf(&decoder, r); err != nil {
			batch.Reject(r, err)
		}
	}
	return nil
}

// Status gives the same answer on every instance.
func (s *Service) Status(ctx context.Context) (api.SweepStatus, error) {
	committed, err := s.kafka.Committed(ctx, stream.PolicyChanges, kafka.PolicyReeval)
	if err != nil {
		return api.SweepStatus{}, err
	}
	snapshot, err := s.Catalog.Sync(ctx)
	if err != nil {
		return api.SweepStatus{}, err
	}
	sweeps, err := s.Recent(ctx)
	return api.SweepStatus{Revision: snapshot.Revision(), Swept: catalog.Revision(committed[0]), Sweeps: sweeps, Restore: s.deployment.Latest().Restore()}, err
}
