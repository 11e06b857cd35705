package insight

import (
	"context"
	"errors"
	"time"

	"example.com/capline/pkg/cohort"
	"example.com/capline/pkg/exposure"
)

// sample is how much of a cohort was read.
type sample struct {
	// chance is that of each user to be in it.
	chance float64
	users  int64
}

// listedPerSampled is how many items of the index may be listed for each user
// that a sample is to read. Listing an item costs about a thirtieth of reading a user.
const listedPerSampled = 15

var errEnough = errors.New("the sample is large enough")

// walkSample passes a random part of a cohort to visitors, or all of it if it is small.
//
// A walk goes by rank, which is random, so it can stop anywhere: it has then
// seen each user with a chance that is the share of ranks behind it.
func (r *Reader) walkSample(ctx context.Context, who *cohort.Cohort, newVisitor func() cohort.Visitor) (sample, error) {
	deadline := time.Now().Add(r.config.SampleTime)
	size, err := who.IndexSize(ctx)
	if err != nil {
		return sample{}, err
	}
	read := sample{chance: 1}
	if size > listedPerSampled*r.config.SampleSize {
		who, read.chance = who.Sample(cohort.CheapSample), cohort.CheapSample
	}
	err = who.Walk(ctx, cohort.Options{
		Visitors: visitors, BatchSize: batchSize,
		Advanced: func(_ context.Context, at cohort.Position) error {
			read.users = at.Done
			if at.After == nil || at.Done >= at.Total || at.Done < r.config.SampleSize && time.Now().Before(deadline) {
				return nil
			}
			read.chance = float64(exposure.Rank(*at.After)) / (1 << 64)
			return errEnough
		},
	}, newVisitor)
	if errors.Is(err, errEnough) {
		return read, nil
	}
	return read, err
}
