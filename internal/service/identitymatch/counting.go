package identitymatch

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/engine/offer"
	"example.com/capline/pkg/catalog"
)

// Counting is what policies with "per: individuals" or "strict" need.
type Counting struct {
	Logs LogSource
	// Holds is the store of cap state, which is in memory where the logs may be on disk.
	Holds offer.Store
}

// LogSource gives the exposure logs. A *LogsWatch is one. No method may wait.
type LogSource interface {
	// Logs may be read only after Check has returned nil.
	Logs() *logstore.Logs
	// Check says why the logs cannot be counted now.
	Check() error
	// TimedOut makes Check fail until the store has answered again, so that no more requests wait for it.
	TimedOut()
}

const withheldPackages = "packages whose policy has per: individuals or strict are withheld"

// offerable returns those of a request's packages that policies with per or strict allow. If
// that cannot be decided for some it withholds those, and the request is still answered.
func (s *Service) offerable(ctx context.Context, snapshot *catalog.Snapshot, r offer.Request) []catalog.Ref {
	if !s.offerer.Counts(snapshot, r.Packages) {
		return r.Packages
	}
	if err := s.logs.Check(); err != nil {
		s.noteUncounted(err)
		return s.offerer.Uncounted(snapshot, r.Packages)
	}
	// A router gives up long before the timeout. Going on without it is what finds a frozen store.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	offered, err := s.offerer.Offer(ctx, snapshot, r)
	if errors.Is(err, context.DeadlineExceeded) {
		s.logs.TimedOut()
	}
	if err != nil {
		s.noteUncounted(err)
	}
	return offered
}

func (s *Service) noteUncounted(err error) {
	s.uncounted.Inc()
	s.withholdings.Do(func() { s.log.Error(withheldPackages, zap.Error(err)) })
}

// holdMargin is how long a hold outlasts the serve window by default: the time for the last pixel to be counted.
const holdMargin = time.Minute
