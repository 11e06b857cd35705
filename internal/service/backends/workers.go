package backends

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/capline/internal/engine/count"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/kafka/counter"
	"example.com/capline/internal/ops/replay"
	"example.com/capline/internal/service/app"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// RunWorker opens the back ends, and runs the services that newWorker makes of them.
func (p Pipeline) RunWorker(ctx context.Context, rt *app.Runtime, newWorker func(*Backends) ([]app.Service, error)) error {
	b, err := p.Open(ctx, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	defer b.Close()
	if err := CheckCatalog(ctx, b.Kafka, b.Catalog, b.CapStore); err != nil {
		return err
	}
	worker, err := newWorker(b)
	if err != nil {
		return err
	}
	if err := b.Deployment.Join(ctx); err != nil {
		return err
	}
	app.UseOneThread()
	return rt.Serve(ctx, append(worker, b.Deployment.Watch(b.Metrics), kafka.TopicWatch{Cluster: b.Kafka})...)
}

// CheckRetention names an active policy that needs more history than this program was told to keep.
func (b *Backends) CheckRetention() error {
	return b.Catalog.Snapshot().CheckRetention(policy.Retention(b.Deployment.Given().Retention))
}

// Counter returns a counter whose cap fires go to a publisher. metrics may be nil.
func (b *Backends) Counter(publisher count.Publisher, metrics prometheus.Registerer) (*counter.Counter, error) {
	if err := b.CheckRetention(); err != nil {
		return nil, err
	}
	return counter.New(count.New(b.Logs, b.Catalog, publisher, metrics), b.Logs.Retention, metrics), nil
}

// Replayer returns a replayer whose cap fires go to a publisher.
func (b *Backends) Replayer(publisher count.Publisher) (*replay.Replayer, error) {
	records, err := b.Counter(publisher, nil)
	if err != nil {
		return nil, err
	}
	return &replay.Replayer{Kafka: b.Kafka, Counter: records, Retention: b.Logs.Retention(), Notes: b.LogStore, Lineage: b.Lineage, Log: b.Log}, nil
}

// AwaitCaughtUp returns once cap state reflects every exposure and change that is now on the topics.
func (b *Backends) AwaitCaughtUp(ctx context.Context) error {
	return cmp.Or(
		b.Kafka.AwaitHandled(ctx, stream.Exposures, kafka.ExposureWorker),
		b.Kafka.AwaitHandled(ctx, stream.PolicyChanges, kafka.PolicyReeval),
		b.Kafka.AwaitHandled(ctx, stream.CapFires, kafka.CapfireWorker))
}
