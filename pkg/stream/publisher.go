package stream

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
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
	return c.PublisherOn(client), err
}

// PublisherOn returns a publisher that writes through a client from Client.
func (c *Cluster) PublisherOn(client *kgo.Client) *Publisher { return &Publisher{c, client} }

// Close fails whatever is not yet acknowledged.
func (p *Publisher) Close() { p.client.Close() }

// Publish writes records to a topic, in order within each partition, and sets
// their offsets. It waits out an outage until ctx ends. After an error the
// records may still land, and the caller must not touch them again.
func (p *Publisher) Publish(ctx context.Context, topic Topic, records ...*kgo.Record) error {
	results, err := p.PublishEach(ctx, topic, records)
	if err == nil {
		err = results.FirstErr()
	}
	if err != nil {
		return fmt.Errorf("publishing to %s: %w", p.cluster.Name(topic), err)
	}
	return nil
}

// PublishEach is Publish with a result for each record. Its own error is that of ctx.
func (p *Publisher) PublishEach(ctx context.Context, topic Topic, records []*kgo.Record) (kgo.ProduceResults, error) {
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
