// Package restore keeps a deployment's record true, and mends the stores when they have lost data.
//
// Every exposure worker runs a [Service]. The one that owns the first partition is the keeper: it
// alone writes the record, moves it on behind the groups' commits, and leads a restore through
// its stages. All of them count the records that the stage names, each in its own partitions.
//
// Counting an exposure twice is counting it once, and a duplicate fires its caps again. So
// whatever was lost after a position comes back when the exposures after it are counted and the
// changes after it are swept.
package restore

import (
	"context"
	"maps"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/stream"
)

// recheckDelay is twice the minute within which a primary that is cut off is replaced.
const recheckDelay = 2 * time.Minute

// keeper writes the record, for as long as its worker owns the first partition.
type keeper struct {
	*Service
	// written is the sequence that every shard is known to have had.
	written int64
	// next becomes the complete position once the cap writer has reached fires.
	next  *deployment.Position
	fires kafka.Ranges
	task  *task
}

// step brings the record up to date once. Its write fails if the record was lost or written meanwhile.
func (k *keeper) step(ctx context.Context) error {
	// Commits are read before the survey. If that finds no loss, what they cover is on the servers that it found.
	commits, err := k.Deployment.ReadCommits(ctx)
	if err != nil {
		return err
	}
	state, err := k.Deployment.Survey(ctx)
	if err != nil {
		return err
	}
	for _, v := range state.Surveys() {
		if err := v.CheckBlanks(ctx); err != nil {
			return err
		}
	}
	record := state.Record
	record.Settings = k.Deployment.Settings()
	// The clock keeps the sequence growing when every copy is lost.
	sequence := max(record.Sequence+1, k.written+1, time.Now().UnixMilli())
	switch {
	case k.noteLoss(state, &record, sequence):
	case record.Restore != nil:
		err = k.advance(ctx, &record, commits)
	default:
		err = k.moveOn(ctx, &record, commits, sequence)
	}
	if err != nil {
		return err
	}
	return k.write(ctx, state, record, sequence)
}

func (k *keeper) write(ctx context.Context, state *deployment.State, record deployment.Record, sequence int64) error {
	if state.Logs.Has(record) && state.Caps.Has(record) {
		k.written = record.Sequence
		return nil
	}
	record.Sequence = sequence
	for _, v := range state.Surveys() {
		if err := v.Write(ctx, record); err != nil {
			return err
		}
	}
	k.written = sequence
	k.announce(state.Record.Restore, record.Restore)
	_, err := k.Deployment.Survey(ctx) // The rest of this process hears of it at once.
	return err
}

func (k *keeper) announce(before, now *deployment.Restore) {
	switch {
	case now != nil && (before == nil || before.ID != now.ID):
		if now.MendsLoss() {
			k.losses.WithLabelValues(string(now.Cause)).Inc()
			k.Log.Warn("a store has lost data, and is being restored", zap.String("cause", string(now.Cause)))
		}
	case before != nil && now == nil:
		k.Log.Info("the stores are complete", zap.String("cause", string(before.Cause)), zap.Duration("took", time.Since(before.Began)))
	case now != nil && now.Stage != before.Stage:
		k.Log.Info("restoring", zap.String("stage", string(now.Stage)), zap.Bool("withholding", now.Withhold))
	}
}

// noteLoss begins a restore if a store has lost data. It takes in all that an earlier restore had left to do.
func (k *keeper) noteLoss(state *deployment.State, record *deployment.Record, sequence int64) bool {
	var cause deployment.Cause
	from, earlier := record.Complete, record.Restore
	count := earlier != nil && earlier.Count
	for _, v := range state.Surveys() {
		loss := v.Loss()
		if loss == "" && v.Record.Sequence < k.written { // It has gone back in time without a restart.
			loss = deployment.Replaced
		}
		if loss == "" {
			continue
		}
		holds := v.Holds()
		if cause = loss; holds.Sequence < from.Sequence {
			from = holds
		}
		// All of cap state comes quickest from the logs, and its last writes from the last exposures.
		count = count || v == state.Logs && loss != deployment.ExpiredFires || !holds.IsZero()
	}
	if cause == "" {
		return false
	}
	if cause == deployment.Replaced && !from.IsZero() {
		recheck := deployment.Recheck{Due: time.Now().Add(recheckDelay), From: from}
		if record.Recheck != nil && record.Recheck.From.Sequence < from.Sequence {
			recheck.From = record.Recheck.From
		}
		record.Recheck = &recheck
	}
	record.LastLoss = sequence
	k.begin(record, cause, from, sequence).Count = count
	return true
}

func (k *keeper) begin(record *deployment.Record, cause deployment.Cause, from deployment.Position, sequence int64) *deployment.Restore {
	k.next = nil
	r := &deployment.Restore{ID: sequence, Cause: cause, Began: time.Now().UTC(), Stage: deployment.Planning, Count: true}
	r.Withhold = r.MendsLoss()
	record.Complete, record.Restore = from, r
	return r
}

// moveOn is the step of a deployment that has lost nothing.
func (k *keeper) moveOn(ctx context.Context, record *deployment.Record, commits deployment.Commits, sequence int64) error {
	if record.Settings.Switching {
		k.begin(record, deployment.NewLayout, record.Complete, sequence).Count = false
		return nil
	}
	if old, given := record.Settings.Settings, k.Deployment.Given(); given != old && (commits.AllHave(given) || commits.AllowSwitch(old, given)) {
		if changed, err := k.change(ctx, record, sequence); changed || err != nil {
			return err
		}
	}
	if recheck := record.Recheck; recheck != nil && time.Now().After(recheck.Due) {
		record.Recheck = nil
		k.begin(record, deployment.Rechecked, recheck.From, sequence)
		return nil
	}
	if k.next == nil {
		next := commits.Position()
		next.Settings = record.Settings.Serial
		if done := record.Complete; !done.IsZero() && maps.Equal(done.Exposures, next.Exposures) && done.Swept == next.Swept && done.Settings == next.Settings {
			return nil
		}
		fires, err := k.Kafka.Ranges(ctx, stream.CapFires)
		if err != nil {
			return err
		}
		k.next, k.fires = &next, fires
	}
	for partition, r := range k.fires {
		if max(r.Start, commits.Offsets[kafka.CapfireWorker][partition]) < r.End {
			return nil
		}
	}
	record.Complete, k.next = *k.next, nil
	record.Complete.Sequence = sequence
	return nil
}

// change records the settings that every program now has, unless they would cut what a policy needs.
func (k *keeper) change(ctx context.Context, record *deployment.Record, sequence int64) (bool, error) {
	old, given := record.Settings, k.Deployment.Given()
	snapshot, err := k.Catalog.Sync(ctx)
	if err != nil {
		return false, err
	}
	// A paused policy counts too: it needs its history when it is resumed.
	for label, p := range snapshot.Policies("") {
		if err := policy.Retention(given.Retention).Check(p); err != nil && given.Retention < old.Retention {
			k.refusals.Do(func() {
				k.Log.Error("the deployment keeps its settings, because a policy needs more history", zap.String("policy", string(label)), zap.Error(err))
			})
			return false, nil
		}
	}
	k.Log.Info("the deployment's settings change", zap.Stringer("from", old.Settings), zap.Stringer("to", given))
	record.Settings = old.Next(given)
	if given.Retention > old.Retention || given.ReplayWindow != old.ReplayWindow {
		k.begin(record, deployment.NewSettings, deployment.Position{}, sequence)
	}
	return true, nil
}
