package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// The headers that a dead letter gains. Its key, value and other headers are unchanged.
const (
	HeaderReason = "capline-reason"
	HeaderDetail = "capline-detail"
	// The origin is where the record was first produced. A redrive keeps these headers.
	HeaderTopic     = "capline-origin-topic"
	HeaderPartition = "capline-origin-partition"
	HeaderOffset    = "capline-origin-offset"
	HeaderTimestamp = "capline-origin-timestamp" // Unix milliseconds
	// HeaderRedrives counts how often a record has been sent back to its topic.
	HeaderRedrives = "capline-redrives"
	// HeaderOmitted marks a dead letter that the topic would not take whole. The record is still at its origin.
	HeaderOmitted = "capline-omitted"
)

// Origin is where a record was first produced.
type Origin struct {
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	Timestamp time.Time `json:"timestamp"`
}

// OriginOf returns a record's own position, or its first one if it is or was a dead letter.
func OriginOf(r *kgo.Record) Origin {
	own := Origin{r.Topic, r.Partition, r.Offset, ProducedAt(r, time.Now())}
	topic, moved := Header(r, HeaderTopic)
	// A redrive goes back to the origin's topic. Trusting a header that names another would let
	// whoever may write to one topic have their record redriven into another.
	if !moved || topic != r.Topic && !strings.HasSuffix(r.Topic, "."+string(stream.DeadLetters)) {
		return own
	}
	number := func(name string, bits int) int64 {
		text, _ := Header(r, name)
		n, err := strconv.ParseInt(text, 10, bits)
		moved = moved && err == nil
		return n
	}
	first := Origin{topic, int32(number(HeaderPartition, 32)), number(HeaderOffset, 64), time.UnixMilli(number(HeaderTimestamp, 64))}
	if !moved {
		return own
	}
	return first
}

// Rejected is a record that can never succeed, and why.
type Rejected struct {
	Record *kgo.Record
	Why    *event.Rejection
}

func (r Rejected) headers() []kgo.RecordHeader {
	origin := OriginOf(r.Record)
	return []kgo.RecordHeader{
		{Key: HeaderReason, Value: []byte(r.Why.Reason)},
		{Key: HeaderDetail, Value: fmt.Appendf(nil, "%.1000s", r.Why.Detail)},
		{Key: HeaderTopic, Value: []byte(origin.Topic)},
		{Key: HeaderPartition, Value: strconv.AppendInt(nil, int64(origin.Partition), 10)},
		{Key: HeaderOffset, Value: strconv.AppendInt(nil, origin.Offset, 10)},
		{Key: HeaderTimestamp, Value: strconv.AppendInt(nil, origin.Timestamp.UnixMilli(), 10)},
	}
}

func (r Rejected) deadLetter() *kgo.Record {
	added := r.headers()
	own := slices.DeleteFunc(slices.Clone(r.Record.Headers), func(h kgo.RecordHeader) bool {
		return slices.ContainsFunc(added, func(a kgo.RecordHeader) bool { return a.Key == h.Key })
	})
	return &kgo.Record{Key: r.Record.Key, Value: r.Record.Value, Headers: append(own, added...)}
}

// publishDeadLetters sets records aside. One that is too large for the topic
// would stall its partition for good, so only its reason and origin are written.
func publishDeadLetters(ctx context.Context, p *stream.Publisher, rejected []Rejected) error {
	letters := make([]*kgo.Record, len(rejected))
	for i, r := range rejected {
		letters[i] = r.deadLetter()
	}
	results, err := p.PublishEach(ctx, stream.DeadLetters, letters)
	if err != nil {
		return err
	}
	for _, result := range results {
		if result.Err == nil {
			continue
		}
		// It may have failed only for sharing a batch with a large one.
		r := rejected[slices.Index(letters, result.Record)]
		err := p.Publish(ctx, stream.DeadLetters, r.deadLetter())
		if errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) {
			err = p.Publish(ctx, stream.DeadLetters, &kgo.Record{Headers: append(r.headers(), kgo.RecordHeader{Key: HeaderOmitted, Value: []byte("true")})})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
