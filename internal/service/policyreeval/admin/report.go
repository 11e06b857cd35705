package admin

import (
	"cmp"
	"slices"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func (s *Server) reportRoute() {
	handleLong(s, "GET /v1/reports/{fcap_key}", s.report, "from", "to", "rows")
}

func (s *Server) report(r *request, report func(done, total int64)) (api.Report, error) {
	label, labelErr := r.label()
	from, fromErr := r.date("from")
	to, toErr := r.date("to")
	rows, rowsErr := r.flag("rows")
	if err := cmp.Or(labelErr, fromErr, toErr, rowsErr); err != nil {
		return api.Report{}, err
	}
	// A misspelt label must not look like one that delivered nothing.
	_, known := r.catalog.Policy(label)
	for range r.catalog.EverLabelled(label) {
		known = true
		break
	}
	if !known {
		return api.Report{}, notFound("fcap_key", "%s has no policy, and no package has ever had it", label)
	}
	policies, err := s.policyChanges(r, label)
	if err != nil {
		return api.Report{}, err
	}
	found, err := s.deps.Insight.Report(r.Context(), r.catalog, api.Scope{Label: label, From: from, To: to, Rows: rows}, policies, report)
	if found.Policy != nil {
		found.Description = found.Policy.Describe()
	}
	return found, err
}

// policyChanges returns the latest changes that put or deleted a label's policy, oldest first.
func (s *Server) policyChanges(r *request, label policy.Label) (found []catalog.Change, err error) {
	for last := r.catalog.Revision(); last > 0 && len(found) < insight.MaxTerms; last -= maxBlock {
		changes, err := s.deps.Catalog.History(r.Context(), last-maxBlock, last)
		if err != nil {
			return nil, err
		}
		found = slices.Concat(slices.DeleteFunc(changes, func(c catalog.Change) bool { return c.Label != label }), found)
	}
	return found, nil
}
