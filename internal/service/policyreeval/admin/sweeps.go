package admin

import (
	"context"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

func (s *Server) sweepRoutes() {
	handle(s, "GET /v1/sweeps", func(r *request) (api.SweepStatus, error) {
		status, err := s.sweepStatus(r.Context())
		// A sweep covers everyone's changes at once. The revisions are enough to wait for one.
		if r.caller.Limited() {
			status = api.SweepStatus{Revision: status.Revision, Swept: status.Swept, Sweeps: []api.Sweep{}}
		}
		return status, err
	})
	handle(s, "POST /v1/repair", func(r *request) (api.Outcome, error) { return s.commit(r, catalog.Change{Kind: catalog.Repair}) })
	audits := newAuditor(func(ctx context.Context, report func(api.Sweep)) (api.Sweep, error) {
		return s.deps.Sweeps.Audit(ctx, report)
	})
	handleLong(s, "POST /v1/audit", func(r *request, report func(done, total int64)) (api.Sweep, error) {
		return audits.audit(r.Context(), report)
	})
}

func (s *Server) sweepStatus(ctx context.Context) (api.SweepStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, kafkaTimeout)
	defer cancel()
	return s.deps.Sweeps.Status(ctx)
}
