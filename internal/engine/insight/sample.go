package insight

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/logformat"
)

// sample is how much of a cohort was read.
type sample struct {
	// chance is that of each user to be in it.
	chance float64
	cohort.Position
}

var (
	errEnough  = errors.New("the sample is large enough")
	errTooLong = errors.New("the index is too long to list in time")
)

// walkSample passes a random part of a cohort to visitors, or all of it if it is small.
//
// A walk goes by rank, which is random, so it can stop anywhere: it has then
// seen each user with a chance that is the share of ranks behind it. The lowest
// ranks have their own part of the index, and only a sample that is still small
// after them lists the rest.
func (r *Reader) walkSample(ctx context.Context, who *cohort.Cohort, newVisitor func() cohort.Visitor) (read sample, err error) {
	deadline := time.Now().Add(r.config.SampleTime)
	// walk reads on through the users who are in the cohort with a given chance.
	walk := func(ctx context.Context, chance float64, listed func()) error {
		err := who.Sample(chance).Walk(ctx, cohort.Options{
			From: read.Position, Visitors: visitors, BatchSize: batchSize,
			Advanced: func(_ context.Context, at cohort.Position) error {
				listed()
				if at.Done == read.Done {
					return nil
				}
				read = sample{float64(logformat.Rank(*at.After)) / (1 << 64), at}
				if at.Done < at.Total && (at.Done >= r.config.SampleSize || time.Now().After(deadline)) {
					return errEnough
				}
				return nil
			},
		}, newVisitor)
		if err == nil {
			read.chance = chance
		}
		return err
	}

	// Four times the users only halve the margin, which is not worth listing the whole index.
	if err = walk(ctx, cohort.CheapSample, func() {}); err == nil && read.Done < r.config.SampleSize/4 {
		listing, giveUp := context.WithCancelCause(ctx)
		defer giveUp(nil)
		timer := time.AfterFunc(time.Until(deadline), func() { giveUp(errTooLong) })
		defer timer.Stop()
		// Only the listing may be cut off: half a round of batches would be no sample.
		err = walk(listing, 1, sync.OnceFunc(func() {
			if !timer.Stop() {
				giveUp(errTooLong)
			}
		}))
		if err != nil && errors.Is(context.Cause(listing), errTooLong) {
			return read, nil
		}
	}
	if errors.Is(err, errEnough) {
		return read, nil
	}
	return read, err
}
