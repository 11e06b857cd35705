package stream

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
)

// Publisher writes batches of records and waits until Kafka has acknowledged them.
type Publisher struct {
	cluster *Cluster
	client  *kgo.Client
}

// Publisher returns a new publisher. The name is as for Client.
func (c *Cluster) Publisher(name string) (*Publisher, error) {
	// Callers bound their own batches, so the buffer need only hold a large one.
	client, err := c.Client(name, kgo.MaxBufferedRecords(1<<18))
	return &Publisher{c, client}, err
}

// Close fails whatever is not yet acknowledged.
func (p *Publisher) Close() { p.client.Close() }

// Publish writes records to a topic, in order within each partition, and sets
// their offsets. It waits out an outage until ctx ends. After an error the
// records may still land, and the caller must not touch them again.
func (p *Publisher) Publish(ctx context.Context, topic Topic, records ...*kgo.Record) error {
	results, err := p.publish(ctx, topic, records)
	if err == nil {
		err = results.FirstErr()
	}
	if err != nil {
		return fmt.Errorf("publishing to %s: %w", p.cluster.Name(topic), err)
	}
	return nil
}

func (p *Publisher) publish(ctx context.Context, topic Topic, records []*kgo.Record) (kgo.ProduceResults, error) {
	if len(records) == 0 {
		return nil, nil
	}
	name := p.cluster.Name(topic)
	for _, r := range records {
		r.Topic = name
	}
	// A cancelled context would fail other callers' records in the same
	// partition, and would not end a produce that is in flight. So ctx ends
	// only the wait.
	done := make(chan kgo.ProduceResults, 1)
	go func() { done <- p.client.ProduceSync(context.WithoutCancel(ctx), records...) }()
	select {
	case results := <-done:
		return results, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// PublishCaps writes events to the cap-fires topic. Each is keyed by its
// identity, so one writer at a time owns an identity's cap state.
func (p *Publisher) PublishCaps(ctx context.Context, events []event.Cap) error {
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
	return p.Publish(ctx, CapFires, pointers...)
}
