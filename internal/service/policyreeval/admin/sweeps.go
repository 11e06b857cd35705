package admin

import (
	"context"

	"example.com/capline/internal/engine/sweep"
	"example.com/capline/pkg/catalog"
)

func (s *Server) sweepRoutes() {
	handle(s, "GET /v1/sweeps", func(r *request) (sweep.Status, error) { return s.sweepStatus(r.Context()) })
	handle(s, "POST /v1/repair", func(r *request) (Outcome, error) { return s.commit(r, catalog.Change{Kind: catalog.Repair}) })
	handleLong(s, "POST /v1/audit", func(r *request, report func(done, total int64)) (sweep.Progress, error) {
		return s.deps.Sweeps.Audit(r.Context(), func(p sweep.Progress) { report(p.Done, p.Users) })
	})
}

func (s *Server) sweepStatus(ctx context.Context) (sweep.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, kafkaTimeout)
	defer cancel()
	return s.deps.Sweeps.Status(ctx)
}
