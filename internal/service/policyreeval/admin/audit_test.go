package admin

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/capline/pkg/api"
)

func TestFortyAuditsAtOnceTakeAsLongAsTwoAndNoneIsStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const takes = time.Minute
		runs := 0
		a := newAuditor(func(context.Context, func(api.Sweep)) (api.Sweep, error) {
			runs++
			began := time.Now()
			time.Sleep(takes)
			return api.Sweep{StartedAt: began}, nil
		})
		var callers sync.WaitGroup
		for range 40 {
			callers.Go(func() {
				asked := time.Now()
				result, err := a.audit(t.Context(), func(int64, int64) {})
				if err != nil || result.StartedAt.Before(asked) || time.Since(asked) > 2*takes {
					t.Errorf("asked at %s, and got an audit of %s after %s: %v", asked, result.StartedAt, time.Since(asked), err)
				}
			})
			time.Sleep(time.Millisecond)
		}
		callers.Wait()
		if runs != 2 {
			t.Errorf("%d audits ran", runs)
		}
	})
}
