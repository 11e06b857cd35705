package admin

import (
	"cmp"
	"math"
	"slices"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func changeOf(c catalog.Change) api.Change {
	shown := api.Change{Kind: c.Kind, Label: c.Label, Identities: len(c.Identities)}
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

// maxBlock is the most changes that are read from the topic at once: about 10 MB.
const maxBlock = 50_000

func (s *Server) historyRoutes() {
	handle(s, "GET /v1/history", s.history, "fcap_key", "seller_agent_url", "package_id", "before", "limit")
}

func (s *Server) history(r *request) (api.HistoryPage, error) {
	size, sizeErr := r.pageSize()
	before, beforeErr := r.number("before", math.MaxInt64, 1, math.MaxInt64)
	wanted, filterErr := historyFilter(r)
	if err := cmp.Or(sizeErr, beforeErr, filterErr); err != nil {
		return api.HistoryPage{}, err
	}
	page := api.HistoryPage{Revision: r.catalog.Revision(), Changes: []api.PastChange{}}
	// Kafka reads forwards only, so this goes back one block of changes at a time. Blocks grow when a filter drops most changes.
	block := catalog.Revision(size)
	for last := min(catalog.Revision(before-1), page.Revision); last > 0; last, block = last-block, min(block*16, maxBlock) {
		changes, err := s.deps.Catalog.History(r.Context(), last-block, last)
		if err != nil {
			return api.HistoryPage{}, err
		}
		for _, c := range slices.Backward(changes) {
			if c.Kind == "" || !wanted(c) {
				continue
			}
			page.Changes = append(page.Changes, api.PastChange{Revision: c.Revision, At: time.UnixMilli(c.At).UTC(), Change: changeOf(c)})
			if len(page.Changes) == size {
				if c.Revision > 1 {
					page.Next = c.Revision
				}
				return page, nil
			}
		}
	}
	return page, nil
}

func historyFilter(r *request) (func(catalog.Change) bool, error) {
	label, labelErr := r.labelFilter()
	only, sellerErr := r.sellerFilter()
	id := catalog.PackageID(r.query.Get("package_id"))
	return func(c catalog.Change) bool {
		return (label == "" || c.Label == label || slices.Contains(c.Package.Labels, label)) &&
			(only == "" || c.Package.Seller == only) && (id == "" || c.Package.ID == id)
	}, cmp.Or(labelErr, sellerErr)
}
