// Package exposureworker feeds the exposures topic to the worker that counts it.
package exposureworker

import (
	"context"
	"time"

	"example.com/capline/internal/engine/sweep"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/kafka/counter"
	"example.com/capline/internal/ops/restore"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/backends"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// Command is cmd/exposure-worker.
var Command = app.Command{
	Name: "exposure-worker", Description: "Counts the exposures topic into Valkey, evaluates caps and publishes cap fires. Run any number.",
	New: func() app.Program { return &Program{} },
}

// Program is the worker's settings.
type Program struct {
	Pipeline backends.Pipeline `embed:""`
}

// Run implements app.Program.
func (p *Program) Run(ctx context.Context, rt *app.Runtime) error {
	return p.Pipeline.RunWorker(ctx, rt, New)
}

// New returns the consumer of the exposures topic, and the service that restores what a store loses.
func New(b *backends.Backends) ([]app.Service, error) {
	records, err := b.Counter(b.Publisher, b.Metrics)
	if err != nil {
		return nil, err
	}
	records.ShowSellers(b.Tallies, b.Metrics)
	consumer := b.Kafka.Consumer(kafka.ConsumerConfig{
		Topic: stream.Exposures, Program: kafka.ExposureWorker, Handle: records.Handle,
		Reasons: []event.Reason{counter.UnreadableLog}, Note: b.Deployment.Note,
		// This gathers some hundreds of events from a busy ingest. The cap writer
		// needs no pace: its fires arrive in these batches.
		Pace: 20 * time.Millisecond,
	})
	// What is counted again shows in no metric or tally of the live traffic.
	again, err := b.Counter(b.Publisher, nil)
	return []app.Service{consumer, restore.New(restore.Dependencies{
		Deployment: b.Deployment, Kafka: b.Kafka, Catalog: b.Catalog, Logs: b.Logs, Store: b.LogStore, CapStore: b.CapStore, Counter: again, Owns: consumer.Owns, Log: b.Log,
		Sweeper: sweep.New(sweep.Config{}, sweep.Dependencies{Catalog: b.Catalog, Logs: b.Logs, Caps: b.Caps, Publisher: b.Publisher}, nil),
	}, b.Metrics)}, err
}
