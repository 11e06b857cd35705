package admin

import (
	"context"
	"sync/atomic"
	"time"

	"example.com/capline/pkg/api"
)

// auditor runs one audit at a time. All who ask during one share the next, so any
// number get their answer within two, and none gets one that began before they asked.
type auditor struct {
	run func(context.Context, func(api.Sweep)) (api.Sweep, error)
	// progress is that of the audit that is running.
	progress atomic.Pointer[api.Sweep]

	// Whoever has put a value into turn may use the fields below it.
	turn   chan struct{}
	began  time.Time
	result api.Sweep
}

func newAuditor(run func(context.Context, func(api.Sweep)) (api.Sweep, error)) *auditor {
	return &auditor{run: run, turn: make(chan struct{}, 1)}
}

func (a *auditor) audit(ctx context.Context, report func(done, total int64)) (api.Sweep, error) {
	asked := time.Now()
	if err := a.awaitTurn(ctx, report); err != nil {
		return api.Sweep{}, err
	}
	defer func() { <-a.turn }()
	if a.began.After(asked) {
		return a.result, nil
	}
	began := time.Now()
	result, err := a.run(ctx, func(p api.Sweep) {
		a.progress.Store(&p)
		report(p.Done, p.Users)
	})
	if err == nil {
		a.began, a.result = began, result
	}
	return result, err
}

func (a *auditor) awaitTurn(ctx context.Context, report func(done, total int64)) error {
	for ticks := time.Tick(time.Second); ; {
		select {
		case a.turn <- struct{}{}:
			return nil
		case <-ticks:
			if p := a.progress.Load(); p != nil {
				report(p.Done, p.Users)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
