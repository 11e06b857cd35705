package sweep

import (
	"context"

	"example.com/capline/internal/engine/capfire"
	"example.com/capline/internal/engine/count"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// Program names the sweepers' consumer group.
const Program = "policy-reeval"

// Service sweeps after each change on the policy-changes topic. The topic has
// one partition, so one instance sweeps and the others stand by.
type Service struct {
	*Sweeper
	kafka    *stream.Cluster
	consumer *stream.Consumer
	// logs gives the lineage of the logs' store alone.
	logs func(context.Context) (string, error)

	// A sweep takes in changes beyond its batch. swept is how far it went, which
	// holds for as long as batches follow on from the offset next.
	swept catalog.Revision
	next  int64
}

// NewService returns a service around a sweeper. lineage is as in
// stream.ConsumerConfig, and logs is the one that the exposure workers have there.
func NewService(sweeper *Sweeper, kafka *stream.Cluster, lineage, logs func(context.Context) (string, error)) *Service {
	s := &Service{Sweeper: sweeper, kafka: kafka, logs: logs}
	s.consumer = kafka.Consumer(stream.ConsumerConfig{Topic: stream.PolicyChanges, Program: Program, Handle: s.handle, Lineage: lineage, Resumable: true})
	return s
}

// Run sweeps until ctx ends. A change's offset is committed only when its
// sweep is done and the cap writer has applied what it published.
func (s *Service) Run(ctx context.Context) error { return s.consumer.Run(ctx) }

// Ready returns an error until the service has joined its group.
func (s *Service) Ready() error { return s.consumer.Ready() }

func (s *Service) handle(ctx context.Context, batch *stream.Batch) error {
	// A failover can lose a user's place in the index and keep their entries, which a sweep would then miss.
	if err := s.kafka.CheckRestored(ctx, stream.Exposures, count.Program, s.logs); err != nil {
		return err
	}
	first, last := batch.Records[0].Offset, batch.Records[len(batch.Records)-1].Offset
	if first != s.next {
		s.swept = 0
	}
	result, err := s.Sweep(ctx, max(s.swept, catalog.Revision(first)), catalog.Revision(last+1))
	if err == nil && result.Published {
		err = s.kafka.AwaitHandled(ctx, stream.CapFires, capfire.Program)
	}
	if err != nil {
		return err
	}
	s.swept, s.next = result.Revision, last+1

	var decoder event.Decoder
	for _, r := range batch.Records {
		if _, err := stream.ChangeOf(&decoder, r); err != nil {
			batch.Reject(r, err)
		}
	}
	return nil
}

// Status gives the same answer on every instance.
func (s *Service) Status(ctx context.Context) (api.SweepStatus, error) {
	committed, err := s.kafka.Committed(ctx, stream.PolicyChanges, Program)
	if err != nil {
		return api.SweepStatus{}, err
	}
	snapshot, err := s.Catalog.Sync(ctx)
	if err != nil {
		return api.SweepStatus{}, err
	}
	sweeps, err := s.Recent(ctx)
	return api.SweepStatus{Revision: snapshot.Revision(), Swept: catalog.Revision(committed[0]), Sweeps: sweeps}, err
}
