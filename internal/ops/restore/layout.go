package restore

import (
	"context"
	"time"

	"example.com/capline/internal/ops/deployment"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/capstate"
)

// switchDelay is three times the second within which every program reads a new record. After
// it, none still writes or reads under the layout before.
const switchDelay = 3 * time.Second

// switchLayout fills the layout that a deployment has added, or removes the one that it has left.
func (s *Service) switchLayout(ctx context.Context, layout capstate.Layout, report func(api.Sweep)) error {
	if !deployment.Sleep(ctx, switchDelay) {
		return context.Cause(ctx)
	}
	snapshot, err := s.Catalog.Sync(ctx)
	if err != nil {
		return err
	}
	switch layout {
	case capstate.Packages:
		return capstate.Remove(ctx, s.CapStore, capstate.Labels, snapshot)
	case capstate.Labels:
		return capstate.Remove(ctx, s.CapStore, capstate.Packages, snapshot)
	default:
		return s.Sweeper.Redo(ctx, snapshot.Revision(), true, report)
	}
}
