package replay

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/kafka/counter"
	"example.com/capline/pkg/store"
)

// bookmarkLife is how long a replay that was interrupted can be resumed.
const bookmarkLife = 7 * 24 * time.Hour

// bookmark is where a replay has come to. Losing it only repeats work.
type bookmark struct {
	note store.Note[bookmark]
	// Lineage is the store's when the replay began.
	Lineage string       `json:"lineage"`
	Left    kafka.Ranges `json:"left"`
	Progress
}

// advance moves the bookmark past records that have been counted.
func (b *bookmark) advance(records []*kgo.Record, totals counter.Totals) {
	for partition, last := range kafka.LastOfEachPartition(records) {
		b.Left[partition] = kafka.Range{Start: last.Offset + 1, End: b.Left[partition].End}
	}
	b.Done = b.Total - b.Left.Len()
	b.Add(totals)
}
