package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/stream"
)

// CapPublisher writes to the cap-fires topic.
type CapPublisher struct{ *stream.Publisher }

// PublishCaps keys each event by its identity,
// so one writer at a time owns an identity's cap state.
func (p CapPublisher) PublishCaps(ctx context.Context, events []event.Cap) error {
	const usualSize = 2*identity.KeySize + 180 // the key, and an event with two caps
	buffer := make([]byte, 0, len(events)*usualSize)
	records := make([]kgo.Record, 0, len(events))
	for _, e := range events {
		for rest, more := e.Caps, true; more; more = len(rest) > 0 {
			n := min(len(rest), event.MaxCaps)
			e.Caps, rest = rest[:n], rest[n:]
			key := len(buffer)
			buffer = e.Identity.AppendHex(buffer)
			value := len(buffer)
			buffer = e.Append(buffer)
			records = append(records, kgo.Record{Key: buffer[key:value], Value: buffer[value:]})
		}
	}
	pointers := make([]*kgo.Record, len(records))
	for i := range records {
		pointers[i] = &records[i]
	}
	return p.Publish(ctx, stream.CapFires, pointers...)
}
