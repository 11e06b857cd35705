package replay

import (
	"context"
	"encoding/json"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/kafka/counter"
)

// Notes is the part of store.Store that keeps a replay's place.
type Notes interface {
	Get(ctx context.Context, names []string) ([][]byte, error)
	Put(ctx context.Context, name string, value []byte, expireAt int64) error
}

const (
	bookmarkVersion = 1
	// bookmarkLife is how long a replay that was cut off can be resumed.
	bookmarkLife = 7 * 24 * time.Hour
)

// bookmark is where a replay has come to. Losing it only repeats work.
type bookmark struct {
	name string
	V    int `json:"v"`
	// Lineage is the store's when the replay began.
	Lineage string       `json:"lineage"`
	Left    kafka.Ranges `json:"left"`
	Progress
}

func loadBookmark(ctx context.Context, notes Notes, name string) (*bookmark, error) {
	values, err := notes.Get(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	b := bookmark{name: name}
	if json.Unmarshal(values[0], &b) != nil || b.V != bookmarkVersion {
		b = bookmark{name: name}
	}
	return &b, nil
}

func (b *bookmark) pass(records []*kgo.Record, totals counter.Totals) {
	for partition, last := range kafka.LastOfEachPartition(records) {
		b.Left[partition] = kafka.Range{Start: last.Offset + 1, End: b.Left[partition].End}
	}
	b.Done = b.Total - b.Left.Len()
	b.Add(totals)
}

func (b *bookmark) save(ctx context.Context, notes Notes) error {
	b.V = bookmarkVersion
	value, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return notes.Put(ctx, b.name, value, time.Now().Add(bookmarkLife).Unix())
}

func (b *bookmark) discard(ctx context.Context, notes Notes) error {
	const longAgo = 1
	return notes.Put(ctx, b.name, nil, longAgo)
}
