// Package deadletter lists, shows and redrives the records that a consumer set aside.
//
// A record is known by its origin, the place where it was first produced. It
// may have several letters on the dead-letters topic: a consumer that crashes
// writes one again, and so does a redrive that fails. It still counts once.
//
// A redrive numbers each copy in a header, which a further letter keeps, and
// then writes a receipt to the dead-letters topic. So that topic alone tells
// each record's [State], for as long as it holds the record.
package deadletter

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unique"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// NoReason is the reason of a letter that something else than Capline wrote.
const NoReason event.Reason = "unknown"

// State is what has become of a record.
type State string

// The states.
const (
	// Waiting has never been redriven.
	Waiting State = "waiting"
	// Redriven was sent to its topic again, and has not come back.
	Redriven State = "redriven"
	// FailedAgain came back after its last redrive.
	FailedAgain State = "failed_again"
)

// origin is a compact kafka.Origin. The time tells apart the records of a topic that was made anew.
type origin struct {
	topic     unique.Handle[string]
	partition int32
	offset    int64
	unixMilli int64
}

func compact(o kafka.Origin) origin {
	return origin{unique.Make(o.Topic), o.Partition, o.Offset, o.Timestamp.UnixMilli()}
}

// summary is what the topic says about one record.
type summary struct {
	// The last letter: its reason, its position, and the redrives that came before it.
	reason    unique.Handle[event.Reason]
	offset    int64
	partition int32
	redrives  int32
	// receipted is the last redrive that has a receipt.
	receipted int32
	hasLetter bool
}

func (e summary) state() State {
	switch {
	case e.receipted > e.redrives:
		return Redriven
	case e.redrives > 0:
		return FailedAgain
	}
	return Waiting
}

// Index is the state of every record on the dead-letters topic at one moment.
// It has a small summary for each, and none of their contents.
type Index struct {
	kafka     *kafka.Cluster
	summaries map[origin]summary
	// details has one letter's detail for each reason and topic.
	details map[groupKey]string
}

// Scan reads the whole dead-letters topic. progress, which may be nil, is told how many offsets are done.
func Scan(ctx context.Context, cluster *kafka.Cluster, progress func(done, total int64)) (*Index, error) {
	if err := cluster.CheckTopics(ctx, stream.DeadLetters); err != nil {
		return nil, err
	}
	ranges, err := cluster.Ranges(ctx, stream.DeadLetters)
	if err != nil {
		return nil, err
	}
	index, total := &Index{cluster, map[origin]summary{}, map[groupKey]string{}}, ranges.Len()
	err = cluster.Read(ctx, stream.DeadLetters, ranges, func(_ context.Context, batch *kafka.Batch) error {
		for _, r := range batch.Records {
			if receipt, ok := readReceipt(r); ok {
				index.addReceipt(receipt)
			} else {
				index.addLetter(r)
			}
		}
		if progress != nil {
			progress(total-ranges.Len(), total)
		}
		return nil
	})
	return index, err
}

func (x *Index) addLetter(r *kgo.Record) {
	from := kafka.OriginOf(r)
	text, _ := kafka.Header(r, kafka.HeaderRedrives)
	redrives, _ := strconv.ParseUint(text, 10, 30) // Zero if there is none.
	e := x.summaries[compact(from)]
	if e.hasLetter && int32(redrives) < e.redrives {
		return
	}
	name, _ := kafka.Header(r, kafka.HeaderReason)
	reason := cmp.Or(event.Reason(name), NoReason)
	x.summaries[compact(from)] = summary{unique.Make(reason), r.Offset, r.Partition, int32(redrives), e.receipted, true}
	x.details[groupKey{reason, x.topic(from.Topic)}], _ = kafka.Header(r, kafka.HeaderDetail)
}

// topic drops the prefix from the name of one of this deployment's topics.
func (x *Index) topic(name string) stream.Topic {
	return stream.Topic(strings.TrimPrefix(name, x.kafka.Name("")))
}

// id names a record for people, as in exposures/3/1207.
func (x *Index) id(o origin) string {
	return fmt.Sprintf("%s/%d/%d", x.topic(o.topic.Value()), o.partition, o.offset)
}

// read passes the last letters of some records to handle, a batch at a time.
// It leaves out those that Kafka has deleted since the scan.
func (x *Index) read(ctx context.Context, records []picked, handle func([]*kgo.Record, []picked) error) error {
	type place struct {
		partition int32
		offset    int64
	}
	ranges, wanted := kafka.Ranges{}, make(map[place]int, len(records))
	for i, p := range records {
		at := place{p.summary.partition, p.summary.offset}
		r, known := ranges[at.partition]
		if !known {
			r.Start = at.offset
		}
		ranges[at.partition], wanted[at] = kafka.Range{Start: min(r.Start, at.offset), End: max(r.End, at.offset+1)}, i
	}
	return x.kafka.Read(ctx, stream.DeadLetters, ranges, func(_ context.Context, batch *kafka.Batch) error {
		var letters []*kgo.Record
		var of []picked
		for _, r := range batch.Records {
			if i, ok := wanted[place{r.Partition, r.Offset}]; ok {
				letters, of = append(letters, r), append(of, records[i])
			}
		}
		return handle(letters, of)
	})
}
