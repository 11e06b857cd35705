package program

import (
	"cmp"
	"context"
	"time"

	"example.com/capline/internal/engine/capfire"
	"example.com/capline/internal/engine/count"
	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/ops/replay"
	"example.com/capline/internal/service/app"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// ExposureWorker is cmd/exposure-worker.
type ExposureWorker struct {
	Pipeline Pipeline `embed:""`
}

// Run implements app.Program.
func (p *ExposureWorker) Run(ctx context.Context, rt *app.Runtime) error {
	return p.Pipeline.runWorker(ctx, rt, (*Backends).ExposureWorker)
}

// CapfireWorker is cmd/capfire-worker.
type CapfireWorker struct {
	Pipeline Pipeline `embed:""`
}

// Run implements app.Program.
func (p *CapfireWorker) Run(ctx context.Context, rt *app.Runtime) error {
	return p.Pipeline.runWorker(ctx, rt, (*Backends).CapfireWorker)
}

func (p Pipeline) runWorker(ctx context.Context, rt *app.Runtime, worker func(*Backends) *stream.Consumer) error {
	b, err := p.Open(ctx, rt.Log, rt.Metrics)
	if err != nil {
		return err
	}
	defer b.Close()
	// With a shorter retention than a policy needs, a worker would count too few.
	if err := b.Catalog.Snapshot().CheckRetention(b.Logs.Retention()); err != nil {
		return err
	}
	app.UseOneThread()
	return rt.Serve(ctx, worker(b))
}

// ExposureWorker returns the consumer of the exposures topic.
func (b *Backends) ExposureWorker() *stream.Consumer {
	worker := count.New(b.Logs, b.Catalog, b.Publisher, b.Metrics)
	return b.Kafka.Consumer(stream.ConsumerConfig{
		Topic: stream.Exposures, Program: count.Program, Handle: worker.Handle,
		Reasons: []event.Reason{count.UnreadableLog}, Lineage: b.LogStore.Lineage,
		// This gathers some hundreds of events from a busy ingest. The cap writer
		// needs no pace: its fires arrive in these batches.
		Pace: 20 * time.Millisecond,
	})
}

// CapfireWorker returns the consumer of the cap-fires topic.
func (b *Backends) CapfireWorker() *stream.Consumer {
	writer := capfire.New(b.Caps, b.Logs, b.Catalog, b.Metrics)
	return b.Kafka.Consumer(stream.ConsumerConfig{Topic: stream.CapFires, Program: capfire.Program, Handle: writer.Handle, Lineage: b.Lineage})
}

// Sweeps returns the consumer of the policy-changes topic.
func (b *Backends) Sweeps(config sweep.Config) *sweep.Service {
	dependencies := sweep.Dependencies{Catalog: b.Catalog, Logs: b.Logs, Caps: b.Caps, Publisher: b.Publisher, Notes: b.LogStore}
	return sweep.NewService(sweep.New(config, dependencies, b.Metrics), b.Kafka, b.Lineage, b.LogStore.Lineage)
}

// Replayer returns a replayer whose cap fires go to a publisher.
func (b *Backends) Replayer(publisher count.Publisher) *replay.Replayer {
	return &replay.Replayer{
		Kafka: b.Kafka, Worker: count.New(b.Logs, b.Catalog, publisher, nil),
		Retention: b.Logs.Retention(), Notes: b.LogStore, Lineage: b.Lineage, Log: b.Log,
	}
}

// Settle returns once cap state reflects every exposure and change that is now on the topics.
func (b *Backends) Settle(ctx context.Context) error {
	return cmp.Or(
		b.Kafka.AwaitHandled(ctx, stream.Exposures, count.Program),
		b.Kafka.AwaitHandled(ctx, stream.PolicyChanges, sweep.Program),
		b.Kafka.AwaitHandled(ctx, stream.CapFires, capfire.Program))
}
