package admin

import (
	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/identity"
)

// DefaultImpressionsListed is how many impressions an inspection lists unless it is told.
const DefaultImpressionsListed = 200

func (s *Server) inspectRoute() { handle(s, "POST /v1/inspect", s.inspect, "limit") }

func (s *Server) inspect(r *request) (api.Inspection, error) {
	limit, err := r.number("limit", DefaultImpressionsListed, 0, logformat.MaxImpressions)
	if err != nil {
		return api.Inspection{}, err
	}
	body, err := decode[api.IdentitiesRequest](r)
	if err != nil {
		return api.Inspection{}, err
	}
	keys, err := s.identities(body, identity.MaxPerImpression)
	if err != nil {
		return api.Inspection{}, err
	}
	question := insight.Question{Identities: keys, Limit: int(limit)}
	if r.caller.Limited() {
		question.View = r.catalog
	}
	// Cap state can be compared only with the whole catalog.
	found, err := s.deps.Insight.Inspect(r.Context(), r.whole, question)
	for i, standing := range found.Labels {
		if standing.Policy != nil {
			found.Labels[i].Description = standing.Policy.Describe()
		}
	}
	return found, err
}
