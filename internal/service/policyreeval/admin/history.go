package admin

import (
	"cmp"
	"math"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func changeOf(c catalog.Change) api.Change {
	shown := api.Change{Kind: c.Kind, Label: c.Label, Identities: len(c.Identities), Cause: c.Cause}
	switch c.Kind {
	case catalog.PutPolicy:
		shown.Policy = &api.Policy{Label: c.Label, Policy: c.Policy}
	case catalog.PutPackage:
		p := c.Package
		p.Labels = append([]policy.Label{}, p.Labels...)
		shown.Ref, shown.Package = &p.Ref, &p
	case catalog.DeletePackage:
		shown.Ref = new(c.Package.Ref)
	default:
	}
	return shown
}

func (s *Server) historyRoutes() {
	handle(s, "GET /v1/history", s.history, "fcap_key", "seller_agent_url", "package_id", "before", "limit")
}

func (s *Server) history(r *request) (api.HistoryPage, error) {
	size, sizeErr := r.pageSize()
	before, beforeErr := r.number("before", math.MaxInt64, 1, math.MaxInt64)
	filter, filterErr := historyFilter(r)
	if err := cmp.Or(sizeErr, beforeErr, filterErr); err != nil {
		return api.HistoryPage{}, err
	}
	page := api.HistoryPage{Revision: r.catalog.Revision(), Changes: []api.PastChange{}}
	changes, err := s.deps.Catalog.Search(r.Context(), filter, min(catalog.Revision(before-1), page.Revision), size)
	for _, c := range changes {
		page.Changes = append(page.Changes, api.PastChange{Revision: c.Revision, At: time.UnixMilli(c.At).UTC(), Change: changeOf(c)})
	}
	if len(changes) == size && changes[size-1].Revision > 1 {
		page.Next = changes[size-1].Revision
	}
	return page, err
}

func historyFilter(r *request) (kafka.Filter, error) {
	label, labelErr := r.labelFilter()
	only, sellerErr := r.sellerFilter()
	return kafka.Filter{Label: label, Seller: only, Package: catalog.PackageID(r.query.Get("package_id"))}, cmp.Or(labelErr, sellerErr)
}
