package restore

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

// bookmarkLife is longer than any one stage takes.
const bookmarkLife = 7 * 24 * time.Hour

// bookmark is how far one partition is counted. It is kept beside the logs, and
// counts for nothing after another loss, which begins another restore.
type bookmark struct {
	Restore int64            `json:"restore"`
	Stage   deployment.Stage `json:"stage"`
	Next    int64            `json:"next"`
}

func (s *Service) bookmark(partition int32) store.Note[bookmark] {
	return store.Note[bookmark]{In: s.Store, Name: "restore:" + strconv.Itoa(int(partition)), Version: 1}
}

// left returns what a restore's present stage has still to count in some partitions.
func (s *Service) left(ctx context.Context, r *deployment.Restore, wanted func(int32) bool) (kafka.Ranges, error) {
	left := kafka.Ranges{}
	for partition, all := range r.Ranges[r.Stage] {
		if all.Start == all.End || !wanted(partition) {
			continue
		}
		mark, err := s.bookmark(partition).Load(ctx)
		if err != nil {
			return nil, err
		}
		if mark.Restore == r.ID && mark.Stage == r.Stage {
			all.Start = mark.Next
		}
		if all.Start < all.End {
			left[partition] = all
		}
	}
	return left, nil
}

// errOvertaken ends a feed whose restore, stage or partitions are no longer the present ones.
var errOvertaken = errors.New("overtaken")

// due returns the restore that there is to count for, or nil. A store that evicts would lose it again.
func (s *Service) due() *deployment.Restore {
	if state := s.Deployment.Latest(); state.Evicting() == nil {
		return state.Record.Restore
	}
	return nil
}

// feed counts what the present stage names of this worker's partitions, beside its live traffic.
func (s *Service) feed(ctx context.Context) error {
	r := s.due()
	if r == nil {
		return nil
	}
	left, err := s.left(ctx, r, s.Owns)
	if err != nil {
		return err
	}
	if left.Len() == 0 {
		return nil
	}
	if err := s.Counter.RecallVerdicts(ctx, s.Kafka, s.Log); err != nil {
		return err
	}
	saved := maps.Clone(left)
	save := func(ctx context.Context) error {
		for partition, rest := range left {
			if now := s.due(); now == nil || now.ID != r.ID || now.Stage != r.Stage || rest.Start < rest.End && !s.Owns(partition) {
				return errOvertaken
			}
			if rest == saved[partition] {
				continue
			}
			next := rest.Start
			if rest.Start >= rest.End { // Kafka may have deleted the range's end.
				next = r.Ranges[r.Stage][partition].End
			}
			if err := s.bookmark(partition).Save(ctx, bookmark{r.ID, r.Stage, next}, time.Now().Add(bookmarkLife)); err != nil {
				return err
			}
			saved[partition] = rest
		}
		return nil
	}
	err = s.Kafka.Read(ctx, stream.Exposures, left, func(ctx context.Context, batch *kafka.Batch) error {
		// What it rejects became dead letters when it first came.
		if _, err := s.Counter.CountRecords(ctx, batch, nil); err != nil {
			return err
		}
		return save(ctx)
	})
	if err == nil {
		err = save(ctx)
	}
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}
