package deadletter

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// RedriveOptions change what Redrive does.
type RedriveOptions struct {
	Again  bool `name:"again" env:"-" help:"Also send records that failed again after an earlier redrive."`
	DryRun bool `name:"dry-run" env:"-" help:"Say what would be sent, and send nothing."`
}

// Outcome says what a redrive did with each record that its filter picked.
type Outcome struct {
	// Sent counts the records that Kafka has acknowledged, by topic.
	Sent map[stream.Topic]int `json:"sent"`
	// The others were left where they are.
	AlreadyRedriven int `json:"already_redriven"`
	FailedAgain     int `json:"failed_again"`
	// TooLarge counts records that no consumer takes, or whose letters omit them.
	TooLarge int `json:"too_large"`
	// OtherTopic counts records from policy-changes, or from no topic of this deployment.
	OtherTopic int `json:"other_topic"`
}

// destinations leaves out policy-changes: a change that is made again at the
// end of that topic would undo every later one.
var destinations = []stream.Topic{stream.Exposures, stream.Pixels, stream.CapFires}

// perReceipt keeps a receipt under 400 kB, with the longest topic names. A broker takes 1 MB.
const perReceipt = 1000

// publishTimeout is how long a redrive waits out an outage of Kafka.
const publishTimeout = time.Minute

// Redrive sends records to their topics again, with their keys, values and
// origins. It sends each once, and only what the index holds, so a record that
// fails again is not sent in an endless loop.
//
// After a crash or an error some may be sent twice, which changes nothing: an
// exposure has its id, a pixel gets one from its origin, and a cap fire only
// raises an entry to the same time.
func (x *Index) Redrive(ctx context.Context, f Filter, options RedriveOptions) (Outcome, error) {
	outcome := Outcome{Sent: map[stream.Topic]int{}}
	records, err := x.pick(f)
	if err != nil {
		return outcome, err
	}
	records = slices.DeleteFunc(records, func(p picked) bool {
		switch state := p.state(); {
		case !slices.ContainsFunc(destinations, func(t stream.Topic) bool { return x.kafka.Name(t) == p.topic.Value() }):
			outcome.OtherTopic++
		case state == Redriven:
			outcome.AlreadyRedriven++
		case state == FailedAgain && !options.Again:
			outcome.FailedAgain++
		default:
			return false
		}
		return true
	})
	publisher, err := x.kafka.Publisher("")
	if err != nil {
		return outcome, err
	}
	defer publisher.Close()
	err = x.read(ctx, records, func(letters []*kgo.Record, of []picked) error {
		for start := 0; start < len(letters); start += perReceipt {
			end := min(start+perReceipt, len(letters))
			s := x.batchOf(letters[start:end], of[start:end])
			if !options.DryRun {
				if err := s.send(ctx, publisher); err != nil {
					return err
				}
				x.addReceipt(s.receipt)
			}
			outcome.TooLarge += end - start - len(s.receipt.Redriven)
			for topic, copies := range s.copies {
				outcome.Sent[topic] += len(copies)
			}
		}
		return nil
	})
	return outcome, err
}

// batch is the redriven records that share a receipt.
type batch struct {
	copies  map[stream.Topic][]*kgo.Record
	receipt receipt
}

// batchOf leaves out what is too large.
func (x *Index) batchOf(letters []*kgo.Record, of []picked) batch {
	s := batch{map[stream.Topic][]*kgo.Record{}, receipt{V: receiptVersion}}
	for i, letter := range letters {
		if _, omitted := kafka.Header(letter, kafka.HeaderOmitted); omitted || len(letter.Value) > event.MaxSize {
			continue
		}
		topic, redrives := x.topic(of[i].topic.Value()), of[i].redrives+1
		headers := slices.DeleteFunc(slices.Clone(letter.Headers), func(h kgo.RecordHeader) bool {
			return h.Key == kafka.HeaderReason || h.Key == kafka.HeaderDetail || h.Key == kafka.HeaderRedrives
		})
		headers = append(headers, kgo.RecordHeader{Key: kafka.HeaderRedrives, Value: strconv.AppendInt(nil, int64(redrives), 10)})
		s.copies[topic] = append(s.copies[topic], &kgo.Record{Key: letter.Key, Value: letter.Value, Headers: headers})
		s.receipt.Redriven = append(s.receipt.Redriven, redrive{kafka.OriginOf(letter), redrives})
	}
	return s
}

// send writes the receipt last, so that no record counts as redriven that was not.
func (s batch) send(ctx context.Context, publisher *stream.Publisher) error {
	ctx, cancel := context.WithTimeoutCause(ctx, publishTimeout, fmt.Errorf("no acknowledgement within %s", publishTimeout))
	defer cancel()
	for topic, copies := range s.copies {
		if err := publisher.Publish(ctx, topic, copies...); err != nil {
			return err
		}
	}
	record, err := s.receipt.record()
	if err != nil || len(s.copies) == 0 {
		return err
	}
	return publisher.Publish(ctx, stream.DeadLetters, record)
}
