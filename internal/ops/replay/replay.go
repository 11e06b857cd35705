// Package replay feeds the exposures topic through the workers' logic again.
//
// It runs beside live traffic and outside the workers' consumer group. Counting
// an event twice is the same as counting it once, so a replay fills an empty
// store, repairs one that has lost writes, and leaves a complete one as it is.
package replay

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/kafka/counter"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

// Period is the time from From up to To. A zero end is open. An event is in it
// when either its impression or its arrival on the topic is, so that neither
// way of asking misses a late event.
type Period struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

func (p Period) holds(t time.Time) bool {
	return !t.Before(p.From) && (p.To.IsZero() || t.Before(p.To))
}

func (p Period) holdsEvent(arrived time.Time, at int64) bool {
	return p.holds(arrived) || at > 0 && p.holds(time.UnixMilli(at))
}

// Options say what to replay.
type Options struct {
	Period Period
	// Name tells one replay from another. One that was interrupted goes on when it is
	// run under the same name, unless Restart is set.
	Name    string
	Restart bool
	// Rate is the most records a second, or zero for no limit.
	Rate int
	// Advanced, if set, is called at the start and after each batch.
	Advanced func(Progress)
}

// Progress says how far a replay has come.
type Progress struct {
	Period Period `json:"period"`
	// Done of Total offsets have been read.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
	// Rejected records became dead letters when they first came, and are not published again.
	counter.Totals
	Resumed bool `json:"resumed"`
	// ReachesBackTo is set when Kafka has deleted records that the period may have held.
	ReachesBackTo time.Time `json:"reaches_back_to,omitzero"`
}

// Replayer replays into one store.
type Replayer struct {
	Kafka     *kafka.Cluster
	Counter   *counter.Counter
	Retention policy.Retention
	// Notes is the store of the Counter's logs. The bookmark is kept there, so a replay into
	// an emptied or a different store starts from the beginning.
	Notes store.Notes
	// Lineage is as in kafka.ConsumerConfig.
	Lineage func(context.Context) (string, error)
	Log     *zap.Logger
}

// Run returns nil when every event of the period that was on the topic at the
// start is in the logs, and its caps are published. It waits out outages until ctx ends.
func (r *Replayer) Run(ctx context.Context, options Options) (Progress, error) {
	if options.Advanced == nil {
		options.Advanced = func(Progress) {}
	}
	mark, err := r.begin(ctx, options)
	if err != nil {
		return Progress{}, err
	}
	if err := r.Counter.RecallVerdicts(ctx, r.Kafka, r.Log); err != nil {
		return Progress{}, err
	}
	options.Advanced(mark.Progress)

	// At a low rate a batch goes in pieces of a second, so that the load is even.
	piece := min(cmp.Or(options.Rate, kafka.MaxBatch), kafka.MaxBatch)
	limiter := rate.NewLimiter(cmp.Or(rate.Limit(options.Rate), rate.Inf), piece)
	err = r.Kafka.Read(ctx, stream.Exposures, maps.Clone(mark.Left), func(ctx context.Context, batch *kafka.Batch) error {
		for records := range slices.Chunk(batch.Records, piece) {
			if err := limiter.WaitN(ctx, len(records)); err != nil {
				return err
			}
			if err := r.replay(ctx, mark, records); err != nil {
				return err
			}
			options.Advanced(mark.Progress)
		}
		return nil
	})
	if err != nil {
		return mark.Progress, err
	}
	mark.Done = mark.Total
	return mark.Progress, r.finish(ctx, mark)
}

func (r *Replayer) replay(ctx context.Context, mark *bookmark, records []*kgo.Record) error {
	var totals counter.Totals
	err := kafka.Retry(ctx, r.Log, func() (err error) {
		totals, err = r.Counter.CountRecords(ctx, &kafka.Batch{Records: records}, mark.Period.holdsEvent)
		return err
	})
	if err != nil {
		return err
	}
	mark.advance(records, totals)
	return kafka.Retry(ctx, r.Log, func() error { return mark.note.Save(ctx, *mark, time.Now().Add(bookmarkLife)) })
}

func (r *Replayer) begin(ctx context.Context, options Options) (*bookmark, error) {
	lineage, err := r.Lineage(ctx)
	if err != nil {
		return nil, err
	}
	onTopic, err := r.Kafka.Ranges(ctx, stream.Exposures)
	if err != nil {
		return nil, err
	}
	note := store.Note[bookmark]{In: r.Notes, Name: "replay:" + r.Kafka.Name(stream.Exposures) + ":" + options.Name, Version: 1}
	mark, err := note.Load(ctx)
	if err != nil {
		return nil, err
	}
	mark.Resumed = mark.Left != nil && mark.Lineage == lineage && !options.Restart
	if !mark.Resumed {
		mark = bookmark{Lineage: lineage, Progress: Progress{Period: options.Period}}
		// An impression can be dated up to MaxClockSkew after its record, so start that much earlier.
		if mark.Left, _, err = r.Kafka.RangesSince(ctx, stream.Exposures, options.Period.From.Add(-event.MaxClockSkew)); err != nil {
			return nil, err
		}
	}
	for partition, present := range onTopic {
		mark.Left[partition] = kafka.Range{Start: max(mark.Left[partition].Start, present.Start), End: present.End}
	}
	mark.note, mark.Total = note, mark.Done+mark.Left.Len()
	mark.ReachesBackTo, err = r.reach(ctx, onTopic, mark.Period)
	return &mark, err
}

// reach returns the time before which the topic may lack records that the period asks for, or zero.
func (r *Replayer) reach(ctx context.Context, onTopic kafka.Ranges, period Period) (reach time.Time, err error) {
	_, firsts, err := r.Kafka.RangesSince(ctx, stream.Exposures, time.Time{})
	if err != nil {
		return reach, err
	}
	asked := cmp.Or(period.From, time.Now().Add(-time.Duration(r.Retention)))
	for partition, present := range onTopic {
		if first := cmp.Or(firsts[partition], time.Now()); present.Start > 0 && first.After(asked) && first.After(reach) {
			reach = first
		}
	}
	return reach, nil
}

func (r *Replayer) finish(ctx context.Context, mark *bookmark) error {
	var lineage string
	err := kafka.Retry(ctx, r.Log, func() (err error) {
		if lineage, err = r.Lineage(ctx); err != nil {
			return err
		}
		return mark.note.Delete(ctx)
	})
	if err == nil && lineage != mark.Lineage {
		return errors.New("the store restarted or failed over during the replay, and may have lost part of it: run it again")
	}
	return err
}
