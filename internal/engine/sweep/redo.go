package sweep

import (
	"context"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// Redo sweeps the changes after a revision once more, for a store that may have lost what their
// sweeps did. With everyone, it repairs all of cap state. It keeps no journal, and calls report as it goes.
func (s *Sweeper) Redo(ctx context.Context, after catalog.Revision, everyone bool, report func(api.Sweep)) error {
	snapshot, err := s.Catalog.Sync(ctx)
	if err != nil {
		return err
	}
	changed := snapshot.Since(after)
	if err := s.erase(ctx, snapshot, changed.Erased); err != nil {
		return err
	}
	who := cohort.Stale(s.Logs, s.Caps, snapshot, after)
	// A log that stayed erased no longer names those whose caps rested on it.
	if everyone || changed.Repair || len(changed.Erased) > 0 {
		who = cohort.Everyone(s.Logs, s.Caps, snapshot)
	}
	var progress api.Sweep
	return s.walk(ctx, snapshot, who, cohort.Position{}, &progress, s.Publisher, func(context.Context, cohort.Position, int64, int64) error {
		report(progress)
		return nil
	})
}
