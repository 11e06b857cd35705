package admin

import (
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func (s *Server) policyRoutes() {
	handle(s, "GET /v1/policies", listPolicies, "q", "after", "limit")
	handle(s, "GET /v1/policies/{fcap_key}", getPolicy)
	handle(s, "PUT /v1/policies/{fcap_key}", s.putPolicy)
	handle(s, "DELETE /v1/policies/{fcap_key}", s.deletePolicy)
}

func listPolicies(r *request) (api.PolicyPage, error) {
	size, err := r.pageSize()
	if err != nil {
		return api.PolicyPage{}, err
	}
	page := api.PolicyPage{Revision: r.catalog.Revision(), Policies: []api.Policy{}, Descriptions: map[policy.Label]string{}}
	matches := r.searcher()
	for label, p := range r.catalog.Policies(policy.Label(r.query.Get("after"))) {
		if !matches(string(label)) {
			continue
		}
		if len(page.Policies) == size {
			page.Next = string(page.Policies[size-1].Label)
			break
		}
		page.Descriptions[label] = p.Describe()
		page.Policies = append(page.Policies, api.Policy{Label: label, Policy: p})
	}
	return page, nil
}

func getPolicy(r *request) (api.Policy, error) {
	label, err := r.label()
	if err != nil {
		return api.Policy{}, err
	}
	p, ok := r.catalog.Policy(label)
	if !ok {
		return api.Policy{}, notFound("fcap_key", "%s has no policy", label)
	}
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
	old, exists := r.catalog.Policy(label)
	return s.put(r, p.Put(), exists && old.Equal(p.Policy))
}

func (s *Server) deletePolicy(r *request) (api.Outcome, error) {
	p, err := getPolicy(r)
	if err != nil {
		return api.Outcome{}, err
	}
	return s.commit(r, catalog.Change{Kind: catalog.DeletePolicy, Label: p.Label})
}
