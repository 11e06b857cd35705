// Package exposureworker feeds the exposures topic to the worker that counts it.
package exposureworker

import (
	"context"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/kafka/counter"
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

// New returns the consumer of the exposures topic.
func New(b *backends.Backends) (*kafka.Consumer, error) {
	records, err := b.Counter(b.Publisher, b.Metrics)
	if err != nil {
		return nil, err
	}
	records.ShowSellers(b.Tallies, b.Metrics)
	return b.Kafka.Consumer(kafka.ConsumerConfig{
		Topic: stream.Exposures, Program: kafka.ExposureWorker, Handle: records.Handle,
		Reasons: []event.Reason{counter.UnreadableLog}, Lineage: b.LogStore.Lineage,
		// This gathers some hundreds of events from a busy ingest. The cap writer
		// needs no pace: its fires arrive in these batches.
		Pace: 20 * time.Millisecond,
	}), nil
}
