package deadletter

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/event"
)

// ShowOptions change what Show returns.
type ShowOptions struct {
	Limit  int  `name:"limit" env:"-" default:"10" help:"Show at most this many, the newest first."`
	Reveal bool `name:"reveal" env:"-" help:"Print whole records, which may hold tokens and page URLs."`
}

// Letter is a record and why it was set aside.
type Letter struct {
	ID     string       `json:"id"`
	Origin kafka.Origin `json:"origin"`
	State  State        `json:"state"`
	// Redrives is how often it has been sent again.
	Redrives int32        `json:"redrives"`
	Reason   event.Reason `json:"reason"`
	Detail   string       `json:"detail"`
	// Omitted says that the letter lacks the record, which was too large. It is still at its origin.
	Omitted bool `json:"omitted,omitempty"`

	// Size is that of the value, in bytes.
	Size int `json:"size"`
	// Headers are those that its producer set. Fields are as many as can be read from the value.
	Headers []Field `json:"headers"`
	Fields  []Field `json:"fields"`
	// Key and Value are set only with Reveal.
	Key   []byte `json:"key,omitempty"`
	Value []byte `json:"value,omitempty"`
}

// Show returns the newest records that a filter picks, and how many it picks.
// Without Reveal they hold no token, identity or page URL.
func (x *Index) Show(ctx context.Context, f Filter, options ShowOptions) (letters []Letter, total int, err error) {
	if options.Limit < 1 {
		return nil, 0, errors.New("--limit must be at least 1")
	}
	records, err := x.pick(f)
	if err != nil {
		return nil, 0, err
	}
	letters = []Letter{}
	err = x.read(ctx, records[max(0, len(records)-options.Limit):], func(batch []*kgo.Record, of []picked) error {
		for i, r := range batch {
			letters = append(letters, x.letter(r, of[i], options.Reveal))
		}
		return nil
	})
	slices.Reverse(letters)
	return letters, len(records), err
}

func (x *Index) letter(r *kgo.Record, p picked, reveal bool) Letter {
	l := Letter{
		ID: x.id(p.origin), Origin: kafka.OriginOf(r), State: p.state(), Redrives: max(p.redrives, p.receipted),
		Reason: p.reason.Value(), Size: len(r.Value), Headers: []Field{}, Fields: fieldsOf(r.Value, kafka.FormatOf(r)),
	}
	l.Origin.Timestamp = l.Origin.Timestamp.UTC()
	l.Detail, _ = kafka.Header(r, kafka.HeaderDetail)
	_, l.Omitted = kafka.Header(r, kafka.HeaderOmitted)
	for _, h := range r.Headers {
		if !strings.HasPrefix(h.Key, "capline-") {
			l.Headers = append(l.Headers, Field{Name: h.Key, Value: string(h.Value)})
		}
	}
	if reveal {
		l.Key, l.Value = r.Key, r.Value
	} else {
		l.Headers, l.Fields = conceal(l.Headers), conceal(l.Fields)
	}
	return l
}
