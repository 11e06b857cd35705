package admin

import (
	"cmp"
	"slices"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/seller"
)

// maxSuggestions bounds the work, since each suggestion may read the whole catalog.
const maxSuggestions = 20

func (s *Server) talliesRoute() {
	handle(s, "GET /v1/tallies", s.tallies, "from", "to", "seller_agent_url")
}

func (s *Server) tallies(r *request) (api.Tallies, error) {
	from, fromErr := r.date("from")
	to, toErr := r.date("to")
	only, sellerErr := r.sellerFilter()
	if err := cmp.Or(fromErr, toErr, sellerErr); err != nil {
		return api.Tallies{}, err
	}
	if from != nil && to != nil && *to < *from {
		return api.Tallies{}, invalid("to", "is before the first day")
	}
	t, err := s.deps.Tallies.Read(r.Context(), r.catalog, from, to)
	if only != "" {
		t.Sellers = slices.DeleteFunc(t.Sellers, func(s api.SellerTally) bool { return s.Seller != string(only) })
		t.Unregistered = slices.DeleteFunc(t.Unregistered, func(p api.UnregisteredPackage) bool { return p.Seller != only })
	}
	t.UnregisteredTotal, t.Unregistered = len(t.Unregistered), t.Unregistered[:min(len(t.Unregistered), api.MaxUnregistered)]
	for i := range min(len(t.Unregistered), maxSuggestions) {
		t.Unregistered[i].Near = insight.Near(r.catalog, t.Unregistered[i].Ref)
	}
	return t, err
}

// addTallies gives a report the tallies of each seller that has ever had its label. That
// includes one who has delivered nothing, which may be because all its pixels are dropped.
// They cover all of a seller's packages, so a limited caller gets none.
func (s *Server) addTallies(r *request, report *api.Report) error {
	if r.caller.Limited() {
		report.Tallies = []api.SellerTally{}
		return nil
	}
	t, err := s.deps.Tallies.Read(r.Context(), r.catalog, &report.From, &report.To)
	sellers := map[seller.URL]bool{}
	for f := range r.catalog.EverLabelled(report.Label) {
		ref, _ := r.catalog.Lookup(f)
		sellers[ref.Seller] = true
	}
	report.Tallies = slices.DeleteFunc(t.Sellers, func(s api.SellerTally) bool { return !sellers[seller.URL(s.Seller)] })
	return err
}
