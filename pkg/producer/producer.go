// Package producer publishes impressions from a pixel edge straight to Kafka.
//
// An edge that holds the TMPX keys opens each pixel with package pixel, and
// publishes exposures. One that holds no key publishes the pixels still sealed,
// and ingest opens them.
package producer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// Producer publishes events, and waits until Kafka has acknowledged them. It is
// safe for concurrent use, and concurrent calls share their requests to Kafka.
//
// A call first checks all its events. If one would become a dead letter, it
// publishes none, and the error wraps an [*event.Rejection]. After any other
// error the events may still land. Publishing them again is safe, as long as
// they keep their ids.
type Producer struct {
	publisher *stream.Publisher
	retention policy.Retention
}

// New returns a Producer for a deployment that has the given retention.
// Zero stands for the default. A cluster may have one Producer.
func New(ctx context.Context, kafka *stream.Cluster, retention policy.Retention) (*Producer, error) {
	if err := kafka.CheckTopics(ctx, stream.Exposures); err != nil {
		return nil, err
	}
	publisher, err := kafka.Publisher("producer")
	if err != nil {
		return nil, err
	}
	return &Producer{publisher, cmp.Or(retention, policy.DefaultRetention)}, nil
}

// Close fails the calls that are still waiting.
func (p *Producer) Close() { p.publisher.Close() }

// PublishExposures writes to the exposures topic. It waits out an outage until
// ctx ends. Make each seller with seller.Parse.
func (p *Producer) PublishExposures(ctx context.Context, exposures ...event.Exposure) error {
	const usualSize = 320 // a key, and an event with two identities
	now := time.Now()
	buffer := make([]byte, 0, len(exposures)*usualSize)
	records := make([]*kgo.Record, len(exposures))
	for i := range exposures {
		e := &exposures[i]
		if err := cmp.Or(e.Validate(), e.CheckTime(now, p.retention)); err != nil {
			return fmt.Errorf("exposure %d of %d: %w", i+1, len(exposures), err)
		}
		key := len(buffer)
		buffer = e.AppendKey(buffer)
		value := len(buffer)
		buffer = e.Append(buffer)
		records[i] = &kgo.Record{Key: buffer[key:value], Value: buffer[value:], Timestamp: now}
	}
	return p.publisher.Publish(ctx, stream.Exposures, records...)
}

// PublishPixels writes to the pixels topic. It waits out an outage until ctx
// ends. Only ingest can check a pixel's signature and token, so a pixel that
// passes here may still become a dead letter.
//
// Give each pixel an ID, such as the request's: without one or an imp_id in
// its URL, a pixel that is published twice counts twice.
func (p *Producer) PublishPixels(ctx context.Context, pixels ...event.Pixel) error {
	now := time.Now()
	records := make([]*kgo.Record, len(pixels))
	for i := range pixels {
		px := &pixels[i]
		impression := event.Exposure{At: px.At}
		err := cmp.Or(px.Validate(), impression.CheckTime(now, p.retention))
		if len(px.URL) > pixel.MaxURLLength {
			err = pixel.ErrURLTooLong
		}
		if err != nil {
			return fmt.Errorf("pixel %d of %d: %w", i+1, len(pixels), err)
		}
		records[i] = &kgo.Record{Value: px.Append(nil), Timestamp: now}
	}
	return p.publisher.Publish(ctx, stream.Pixels, records...)
}
