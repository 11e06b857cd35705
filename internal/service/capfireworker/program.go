// Package capfireworker feeds the cap-fires topic to the writer of cap state.
package capfireworker

import (
	"context"
	"errors"
	"strconv"

	"example.com/capline/internal/engine/capfire"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/backends"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// Command is cmd/capfire-worker.
var Command = app.Command{
	Name: "capfire-worker", Description: "Turns the cap-fires topic into the cap state that Identity Match reads. Run any number.",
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

// New returns the consumer of the cap-fires topic.
func New(b *backends.Backends) ([]app.Service, error) {
	if err := b.CheckRetention(); err != nil {
		return nil, err
	}
	h := &handler{writer: capfire.New(b.Caps, b.Logs, b.Catalog, b.Metrics)}
	h.writer.ReadWhole = b.Deployment.ReadWhole
	return []app.Service{b.Kafka.Consumer(kafka.ConsumerConfig{Topic: stream.CapFires, Program: kafka.CapfireWorker, Handle: h.handle, Reasons: []event.Reason{WrongType}, Note: b.Deployment.Note, Expired: b.Deployment.ReportExpiredFires})}, nil
}

type handler struct {
	writer  *capfire.Writer
	decoder event.Decoder
}

// handle applies a batch. Events are keyed by identity, so whoever owns a partition owns its identities.
func (h *handler) handle(ctx context.Context, batch *kafka.Batch) error {
	var shares []capfire.Share
	shareOf := map[int32]int{}
	for _, r := range batch.Records {
		e, err := h.decoder.Cap(r.Value, kafka.FormatOf(r))
		if err != nil {
			batch.Reject(r, err)
			continue
		}
		i, known := shareOf[r.Partition]
		if !known {
			i = len(shares)
			shareOf[r.Partition] = i
			owner := capfire.Owner{Name: r.Topic + ":" + strconv.Itoa(int(r.Partition)), Epoch: int32(batch.Epochs[r.Partition])}
			shares = append(shares, capfire.Share{Owner: owner})
		}
		shares[i].Events = append(shares[i].Events, e)
	}
	err := h.writer.Apply(ctx, shares)
	if skipped, ok := errors.AsType[*capfire.SkippedError](err); ok {
		h.rejectSkipped(batch, skipped)
		return nil
	}
	return err
}

// WrongType is why an event is set aside when its identity's key holds something other than cap state.
const WrongType event.Reason = "wrong_type"

func (h *handler) rejectSkipped(batch *kafka.Batch, skipped *capfire.SkippedError) {
	for _, r := range batch.Records {
		if e, err := h.decoder.Cap(r.Value, kafka.FormatOf(r)); err == nil && skipped.Names[e.Identity] != "" {
			batch.Reject(r, &event.Rejection{Reason: WrongType, Detail: skipped.Names[e.Identity] + " is of the wrong type for cap state: delete it, and redrive"})
		}
	}
}
