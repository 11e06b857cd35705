package restore

import (
	"context"
	"sync/atomic"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// task is the keeper's work on one stage of one restore.
type task struct {
	restore     int64
	stage       deployment.Stage
	stop        context.CancelFunc
	done, total atomic.Int64
	finished    atomic.Bool
}

// advance notes how far a restore is, and moves it to the next stage when one has ended.
func (k *keeper) advance(ctx context.Context, record *deployment.Record, commits deployment.Commits) error {
	r := *record.Restore
	record.Restore = &r
	if r.Stage == deployment.Planning {
		return k.plan(ctx, record, commits)
	}
	if k.task == nil || k.task.restore != r.ID || k.task.stage != r.Stage {
		k.start(*record, r)
	}
	if r.Done, r.Total = k.task.done.Load(), k.task.total.Load(); !k.task.finished.Load() {
		return nil
	}
	r.Withhold, r.Done, r.Total = r.Withhold && r.SweepFirst, 0, 0
	switch {
	case r.Stage == deployment.Sweeping:
		if record.Restore = nil; r.Cause == deployment.NewLayout {
			record.Settings = record.Settings.Switched()
		}
	case r.Stage == deployment.Windows && r.Ranges[deployment.History].Len() > 0:
		r.Stage = deployment.History
	default:
		r.Stage = deployment.Sweeping
	}
	return nil
}

// plan chooses what each stage counts. It runs only once every shard has the restore in its
// record: a loss before that is of records before the ends that it finds, and a later one shows.
func (k *keeper) plan(ctx context.Context, record *deployment.Record, commits deployment.Commits) error {
	if state := k.Deployment.Latest(); !state.Logs.Has(*record) || !state.Caps.Has(*record) {
		return nil
	}
	r, from := record.Restore, record.Complete
	r.Everyone = from.Settings != record.Settings.Serial
	if !r.Count {
		r.Stage, r.SweepFirst = deployment.Sweeping, true
		return nil
	}
	snapshot, err := k.Catalog.Sync(ctx)
	if err != nil {
		return err
	}
	onTopic, err := k.Kafka.Ranges(ctx, stream.Exposures)
	if err != nil {
		return err
	}
	recent, _, err := k.Kafka.RangesSince(ctx, stream.Exposures, oldestNeeded(snapshot, time.Now()))
	if err != nil {
		return err
	}
	// Counting everything makes every cap. Counting a part leaves out those that lost sweeps had made.
	r.SweepFirst = !from.IsZero() && commits.Position().Swept > from.Swept
	r.Stage, r.Ranges = deployment.Windows, map[deployment.Stage]kafka.Ranges{deployment.Windows: {}, deployment.History: {}}
	for partition, all := range onTopic {
		start := from.Exposures[partition]
		if start < all.Start && !from.IsZero() { // The logs may still have what Kafka has not.
			r.Everyone = true
		}
		if start < all.Start || start > all.End { // The second is a topic that was made again.
			start = all.Start
		}
		split := min(max(start, recent[partition].Start), all.End)
		r.Ranges[deployment.History][partition] = kafka.Range{Start: start, End: split}
		r.Ranges[deployment.Windows][partition] = kafka.Range{Start: split, End: all.End}
	}
	return nil
}

// oldestNeeded returns a time before which no record can bear on a cap that holds now.
func oldestNeeded(snapshot *catalog.Snapshot, now time.Time) time.Time {
	var longest time.Duration
	for _, p := range snapshot.Policies("") {
		if p.Status == policy.Active {
			longest = max(longest, p.LooksBack(now))
		}
	}
	// An impression can be dated after its record.
	return now.Add(-longest - event.MaxClockSkew)
}

func (k *keeper) stopTask() {
	if k.task != nil {
		k.task.stop()
		k.task = nil
	}
}

func (k *keeper) start(record deployment.Record, r deployment.Restore) {
	k.stopTask()
	ctx, stop := context.WithCancel(context.Background())
	t := &task{restore: r.ID, stage: r.Stage, stop: stop}
	k.task = t
	k.tasks.Go(func() {
		defer stop()
		err := kafka.Retry(ctx, k.Log, func() error {
			if r.Stage == deployment.Sweeping {
				return k.sweep(ctx, record, &r, t)
			}
			return k.awaitCounted(ctx, &r, t)
		})
		if err == nil {
			err = kafka.Retry(ctx, k.Log, func() error { return k.Kafka.AwaitHandled(ctx, stream.CapFires, kafka.CapfireWorker) })
		}
		t.finished.Store(err == nil)
	})
}

// awaitCounted returns when the workers have counted all that a stage names.
func (s *Service) awaitCounted(ctx context.Context, r *deployment.Restore, t *task) error {
	total := r.Ranges[r.Stage].Len()
	t.total.Store(total)
	for {
		left, err := s.left(ctx, r, func(int32) bool { return true })
		if err != nil {
			return err
		}
		if t.done.Store(total - left.Len()); left.Len() == 0 {
			return nil
		}
		if !deployment.Sleep(ctx, pollInterval) {
			return context.Cause(ctx)
		}
	}
}

// sweep lifts what an old copy of a store brought back, and what was not lifted while logs were missing.
func (s *Service) sweep(ctx context.Context, record deployment.Record, r *deployment.Restore, t *task) error {
	report := func(progress api.Sweep) {
		t.total.Store(progress.Users)
		t.done.Store(progress.Done)
	}
	if r.Cause == deployment.NewLayout {
		return s.switchLayout(ctx, record.Settings.Layout, report)
	}
	if serial := record.Settings.Serial; serial > 1 && serial != record.Complete.Settings && r.Count {
		if err := s.Logs.Prolong(ctx, s.Store); err != nil {
			return err
		}
	}
	return s.Sweeper.Redo(ctx, record.Complete.Swept, r.Everyone, report)
}
