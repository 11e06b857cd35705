package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"example.com/capline/internal/support/trustedmatch"
)

const (
	// tick is the time between probes, and between reports of progress.
	tick = 100 * time.Millisecond
	// pollInterval is the least time between a probe's questions, and so the resolution of Result.Cap.
	pollInterval = 2 * time.Millisecond
)

// drive sends visits and probes, and returns how long the visits took.
func (s *Simulation) drive(ctx context.Context, progress func(done, total int64)) time.Duration {
	sending, stop := context.WithTimeout(ctx, s.config.Duration)
	defer stop()
	began, most := time.Now(), cmp.Or(s.config.Visits, math.MaxInt64)
	// A burst of a hundredth of a second makes up for timers that fire late.
	limiter := rate.NewLimiter(cmp.Or(rate.Limit(s.config.Rate), rate.Inf), 1+s.config.Rate/100)

	var started atomic.Int64
	mayVisit := func() bool { return limiter.Wait(sending) == nil && started.Add(1) <= most }
	var visitors, slowPixels, observers sync.WaitGroup
	for range s.config.Concurrency {
		visitors.Go(func() {
			// A visit that was cut off could have been counted or not.
			for s.playArrival(context.WithoutCancel(ctx), mayVisit, &slowPixels) {
			}
		})
	}
	observers.Go(func() {
		everyTick(sending, func() {
			const whole = 100
			used := max(float64(time.Since(began))/float64(s.config.Duration), float64(started.Load())/float64(most))
			progress(int64(whole*min(used, 1)), whole)
		})
	})
	observers.Go(func() {
		everyTick(sending, func() {
			// The last probe outlasts the visits: behind a backlog it is the slowest, and must not be left out.
			if took, err := s.timeCap(ctx); ctx.Err() == nil {
				s.tally.addProbe(took, err)
			}
		})
	})
	visitors.Wait()
	took := time.Since(began)
	stop()
	observers.Wait()
	slowPixels.Wait()
	return took
}

func everyTick(ctx context.Context, do func()) {
	for limiter := rate.NewLimiter(rate.Every(tick), 1); limiter.Wait(ctx) == nil; {
		do()
	}
}

// timeCap shows a new user the probe's one impression, and times how soon they are capped.
func (s *Simulation) timeCap(ctx context.Context) (time.Duration, error) {
	user := s.stranger()
	answer, err := s.awaitAnswer(ctx, user, true, "identity-match does not know the run's packages: check that it belongs to the same deployment as the management API")
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := s.Visitor.Fire(ctx, s.probe, uuid.NewString(), answer.Chunks); err != nil {
		return 0, err
	}
	_, err = s.awaitAnswer(ctx, user, false, "a pixel has not become a cap: the workers are not running, or are far behind")
	return time.Since(began), err
}

// awaitAnswer asks about the probe until a user is eligible for it, or is not.
func (s *Simulation) awaitAnswer(ctx context.Context, user []trustedmatch.Identity, eligible bool, otherwise string) (trustedmatch.Response, error) {
	for began := time.Now(); ; {
		answer, err := s.Visitor.Match(ctx, s.probe.Seller, user, s.probe.ID)
		if err != nil || len(answer.Eligible) > 0 == eligible {
			return answer, err
		}
		if time.Since(began) > patience {
			return answer, fmt.Errorf("after %s, %s", patience, otherwise)
		}
		// A twentieth of the wait so far keeps the error within 5%, and the load low.
		time.Sleep(max(pollInterval, time.Since(began)/20))
	}
}
