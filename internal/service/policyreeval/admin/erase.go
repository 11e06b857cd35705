package admin

import (
	"context"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

func (s *Server) eraseRoute() { handle(s, "POST /v1/erase", s.erase, "wait_seconds") }

func (s *Server) erase(r *request) (api.Erased, error) {
	// The default stays under the 60 s after which many proxies give up.
	wait, err := r.number("wait_seconds", 50, 0, 3600)
	if err != nil {
		return api.Erased{}, err
	}
	keys, err := s.keysToChange(r)
	if err != nil {
		return api.Erased{}, err
	}
	removal, exact := s.deps.Sweeps.PlanErasure(r.Context(), r.catalog, keys)
	outcome, err := s.commitIdentities(r, removal.Changes...)
	if err != nil {
		return api.Erased{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(wait)*time.Second)
	defer cancel()
	return api.Erased{
		Revision: outcome.Revision, Identities: len(keys), Impressions: removal.Impressions, Inexact: !exact, Swept: s.awaitSweep(ctx, outcome.Revision),
	}, nil
}

// awaitSweep reports whether a revision is swept before ctx ends.
func (s *Server) awaitSweep(ctx context.Context, revision catalog.Revision) bool {
	for ctx.Err() == nil {
		if status, err := s.sweepStatus(ctx); err == nil && status.Swept >= revision {
			return true
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
		}
	}
	return false
}
