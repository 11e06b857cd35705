package admin

import (
	"cmp"
	"slices"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/api"
)

func (s *Server) reportRoute() {
	handleLong(s, "GET /v1/reports/{fcap_key}", inTurns(s.report), "from", "to", "rows")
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
	policies, err := s.deps.Catalog.Search(r.Context(), kafka.Filter{Policy: label}, r.catalog.Revision(), insight.MaxTerms)
	if err != nil {
		return api.Report{}, err
	}
	slices.Reverse(policies)
	found, err := s.deps.Insight.Report(r.Context(), r.catalog, api.Scope{Label: label, From: from, To: to, Rows: rows}, policies, report)
	if err != nil {
		return api.Report{}, err
	}
	if found.Policy != nil {
		found.Description = found.Policy.Describe()
	}
	err = s.addTallies(r, &found)
	return found, err
}
