package admin

import (
	"cmp"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func (s *Server) policyRoutes() {
	handle(s, "GET /v1/policies", listPolicies, "fcap_key", "active", "q", "after", "limit")
	handle(s, "GET /v1/policies/{fcap_key}", s.getPolicy)
	handle(s, "PUT /v1/policies/{fcap_key}", s.putPolicy)
	handle(s, "DELETE /v1/policies/{fcap_key}", s.deletePolicy)
}

func listPolicies(r *request) (api.PolicyPage, error) {
	size, sizeErr := r.pageSize()
	only, labelErr := r.labelFilter()
	hasStatus, statusErr := r.statusFilter()
	if err := cmp.Or(sizeErr, labelErr, statusErr); err != nil {
		return api.PolicyPage{}, err
	}
	page := api.PolicyPage{Revision: r.catalog.Revision(), Policies: []api.Policy{}, Descriptions: map[policy.Label]string{}}
	matches, after := r.searcher(), policy.Label(r.query.Get("after"))
	for label, p := range r.catalog.Policies("") {
		if only != "" && label != only || !hasStatus(p.Status) || !matches(string(label)) {
			continue
		}
		page.Total++
		switch {
		case label <= after:
		case len(page.Policies) == size:
			page.Next = string(page.Policies[size-1].Label)
		default:
			page.Descriptions[label] = p.Describe()
			page.Policies = append(page.Policies, api.Policy{Label: label, Policy: p})
		}
	}
	return page, nil
}

func noPolicy(label policy.Label) error {
	return notFound("fcap_key", "%s has no policy: check its spelling and case against the list of policies", label)
}

func (s *Server) getPolicy(r *request) (api.Policy, error) {
	label, err := r.label()
	if err != nil {
		return api.Policy{}, err
	}
	p, ok := r.catalog.Policy(label)
	if !ok {
		return api.Policy{}, noPolicy(label)
	}
	r.setETag(s.version(r, catalog.Change{Kind: catalog.PutPolicy, Label: label}))
	return api.Policy{Label: label, Policy: p}, nil
}

// policyBody is a policy as a request gives it.
type policyBody struct {
	api.Policy
	// Max is nil if it was left out.
	Max *int `json:"max_impression_count"`
}

func (b policyBody) policy() (api.Policy, error) {
	p := b.Policy
	if b.Max == nil {
		return p, nil
	}
	p.Max = *b.Max
	return p, p.ValidateGivenMax()
}

func (s *Server) putPolicy(r *request) (api.Outcome, error) {
	label, err := r.label()
	if err != nil {
		return api.Outcome{}, err
	}
	body, err := decode[policyBody](r)
	if err != nil {
		return api.Outcome{}, err
	}
	p, err := body.policy()
	if err != nil {
		return api.Outcome{}, err
	}
	// What GET returns can be put back.
	if p.Label != "" && p.Label != label {
		return api.Outcome{}, invalid("fcap_key", "the body says %q, but the path says %s", p.Label, label)
	}
	p.Label = label
	return s.edit(r, p.Put())
}

func (s *Server) deletePolicy(r *request) (api.Outcome, error) {
	label, err := r.label()
	if err != nil {
		return api.Outcome{}, err
	}
	return s.edit(r, catalog.Change{Kind: catalog.DeletePolicy, Label: label})
}
