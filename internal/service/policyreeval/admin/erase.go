package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

func (s *Server) eraseRoute() {
	handle(s, "POST /v1/erase", s.erase, "wait_seconds", "dry_run", "with_linked")
}

func (s *Server) erase(r *request) (api.Erased, error) {
	// The default stays under the 60 s after which many proxies give up.
	wait, waitErr := r.number("wait_seconds", 50, 0, 3600)
	dryRun, dryRunErr := r.flag("dry_run")
	withLinked, linkedErr := r.flag("with_linked")
	if err := cmp.Or(waitErr, dryRunErr, linkedErr); err != nil {
		return api.Erased{}, err
	}
	keys, err := s.keysToChange(r)
	if err != nil {
		return api.Erased{}, err
	}
	erased := api.Erased{Revision: r.catalog.Revision(), DryRun: dryRun}
	// The links are read after the wait, so that they include those of impressions which were on their way.
	caughtUp := s.deps.Sweeps.AwaitImpressions(r.Context())
	if dryRun || withLinked {
		if erased.Found, err = s.deps.Insight.Linked(r.Context(), r.catalog, keys); err != nil {
			return api.Erased{}, err
		}
		keys = choose(erased.Found, withLinked)
	}
	removal, exact := s.deps.Sweeps.PlanErasure(r.Context(), r.catalog, keys, caughtUp)
	erased.Identities, erased.Impressions, erased.Inexact = len(keys), removal.Impressions, !exact
	if dryRun {
		return erased, nil
	}
	outcome, err := s.commitIdentities(r, removal.Changes...)
	if err != nil {
		return api.Erased{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(wait)*time.Second)
	defer cancel()
	erased.Revision, erased.Swept = outcome.Revision, s.awaitSweep(ctx, outcome.Revision)
	return erased, nil
}

// choose marks the identities that an erasure takes, and returns their keys.
func choose(found []api.FoundIdentity, withLinked bool) (keys []identity.Key) {
	for i, id := range found {
		if id.Named || withLinked && !id.Shared {
			found[i].Erased, keys = true, append(keys, id.Key)
		}
	}
	slices.SortFunc(keys, identity.Key.Compare)
	return keys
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
