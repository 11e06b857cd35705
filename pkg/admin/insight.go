package admin

import (
	"cmp"
	"context"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/insight"
	"example.com/capline/pkg/policy"
)

// DefaultImpressionsListed is how many impressions an inspection lists unless it is told.
const DefaultImpressionsListed = 200

// Inspect is the body of a request for an inspection. Identities never go in a URL, which proxies log.
type Inspect struct {
	// Identities are tokens such as "rampid:abc", or keys.
	Identities []string `json:"identities"`
}

func (s *Server) insightRoutes() {
	handle(s, "POST /v1/inspect", s.inspect, "limit")
	handleLong(s, "POST /v1/preview", s.previewChanges, "exact")
	handleLong(s, "POST /v1/catalog/preview", s.previewCatalog, "exact", "prune")
	handleLong(s, "GET /v1/reports/{fcap_key}", s.report, "from", "to", "rows")
}

func (s *Server) inspect(r *request) (insight.Inspection, error) {
	limit, err := r.number("limit", DefaultImpressionsListed, 0, exposure.MaxImpressions)
	if err != nil {
		return insight.Inspection{}, err
	}
	body, err := decode[Inspect](r)
	if err != nil {
		return insight.Inspection{}, err
	}
	if _, err := s.identities(body.Identities, identity.MaxPerImpression); err != nil {
		return insight.Inspection{}, err
	}
	question := insight.Question{Limit: int(limit)}
	for _, text := range body.Identities {
		keys, _ := s.identities([]string{text}, 1) // They have been checked together, so that an error names the place.
		question.Identities = append(question.Identities, keys)
	}
	return s.deps.Insight.Inspect(r.Context(), r.catalog, question)
}

func (s *Server) previewChanges(r *request, report func(done, total int64)) (insight.Preview, error) {
	exact, err := r.flag("exact")
	if err != nil {
		return insight.Preview{}, err
	}
	changes, err := s.decodeChanges(r)
	if err != nil {
		return insight.Preview{}, err
	}
	return s.deps.Insight.Preview(r.Context(), r.catalog, insight.Proposal{Changes: changes, Exact: exact}, report)
}

func (s *Server) previewCatalog(r *request, report func(done, total int64)) (insight.Preview, error) {
	exact, exactErr := r.flag("exact")
	prune, pruneErr := r.flag("prune")
	if err := cmp.Or(exactErr, pruneErr); err != nil {
		return insight.Preview{}, err
	}
	changes, err := s.catalogChanges(r, prune)
	if err != nil {
		return insight.Preview{}, err
	}
	return s.deps.Insight.Preview(r.Context(), r.catalog, insight.Proposal{Changes: changes, Exact: exact}, report)
}

// catalogChanges takes its turn among applies only while it reads, so a long preview holds up no change.
func (s *Server) catalogChanges(r *request, prune bool) ([]catalog.Change, error) {
	select {
	case s.applying <- struct{}{}:
		defer func() { <-s.applying }()
	case <-r.Context().Done():
		return nil, context.Cause(r.Context())
	}
	file, err := s.decodeCatalog(r)
	if err != nil {
		return nil, err
	}
	return file.Changes(r.catalog, prune), nil
}

func (s *Server) report(r *request, report func(done, total int64)) (insight.Report, error) {
	label, labelErr := r.label()
	from, fromErr := r.date("from")
	to, toErr := r.date("to")
	rows, rowsErr := r.flag("rows")
	if err := cmp.Or(labelErr, fromErr, toErr, rowsErr); err != nil {
		return insight.Report{}, err
	}
	// A misspelt label must not look like one that delivered nothing.
	_, known := r.catalog.Policy(label)
	for range r.catalog.EverLabelled(label) {
		known = true
		break
	}
	if !known {
		return insight.Report{}, notFound("fcap_key", "%s has no policy, and no package has ever had it", label)
	}
	policies, err := s.policyChanges(r, label)
	if err != nil {
		return insight.Report{}, err
	}
	return s.deps.Insight.Report(r.Context(), r.catalog, insight.Scope{Label: label, From: from, To: to, Rows: rows}, policies, report)
}

// policyChanges returns the latest changes that put or deleted a label's policy, oldest first.
func (s *Server) policyChanges(r *request, label policy.Label) (found []catalog.Change, err error) {
	const stride = 50_000 // About 10 MB of changes.
	for last := r.catalog.Revision(); last > 0 && len(found) < insight.MaxTerms; last -= stride {
		changes, err := s.deps.Catalog.History(r.Context(), last-stride, last)
		if err != nil {
			return nil, err
		}
		found = slices.Concat(slices.DeleteFunc(changes, func(c catalog.Change) bool { return c.Label != label }), found)
	}
	return found, nil
}

// date reads a parameter that is a day, or nil if it is absent.
func (r *request) date(name string) (*insight.Date, error) {
	if !r.query.Has(name) {
		return nil, nil
	}
	var date insight.Date
	if err := date.UnmarshalText([]byte(r.query.Get(name))); err != nil {
		return nil, invalid(name, "%v", err)
	}
	return &date, nil
}
