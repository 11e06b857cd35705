package deployment

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errUnmended = errors.New("a store has lost data: waiting for exposure-worker to begin to restore it")

// ReadWhole calls read, and reports whether the logs lacked nothing all the while. If they
// did lack something, the restore that is under way ends with a sweep, which frees whoever is due.
func (d *Deployment) ReadWhole(ctx context.Context, read func() error) (bool, error) {
	before, err := d.logsRecord(ctx)
	if err == nil {
		err = read()
	}
	if err != nil {
		return false, err
	}
	after, err := d.logsRecord(ctx)
	if err != nil {
		return false, err
	}
	return before.LastLoss == after.LastLoss && (!before.Restore.MendsLoss() || before.Restore.Stage == Sweeping), nil
}

func (d *Deployment) logsRecord(ctx context.Context) (*Record, error) {
	v, err := d.logs.Survey(ctx)
	if err != nil {
		return nil, err
	}
	if v.Loss() != "" {
		return nil, errUnmended
	}
	return v.Record, nil
}

// CheckWhole returns an error while a store has lost data that is not yet restored.
func (d *Deployment) CheckWhole(ctx context.Context) error {
	state, err := d.Survey(ctx)
	switch {
	case err != nil:
		return err
	case state.Loss() != "":
		return errUnmended
	case state.Record.Restore.MendsLoss():
		return fmt.Errorf("a store has lost data: waiting for its restore, which is at the stage %q", state.Record.Restore.Stage)
	}
	return nil
}

// AwaitWhole returns once CheckWhole returns nil.
func (d *Deployment) AwaitWhole(ctx context.Context) error {
	for {
		err := d.CheckWhole(ctx)
		if err == nil || errors.Is(err, ErrRefused) {
			return err
		}
		if !Sleep(ctx, 50*time.Millisecond) {
			return errors.Join(err, context.Cause(ctx))
		}
	}
}

// Sleep reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
