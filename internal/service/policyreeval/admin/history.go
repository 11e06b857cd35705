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
	// A limited caller sees only some of the changes that are found, so the batches grow.
	for last, batch := min(catalog.Revision(before-1), page.Revision), size; ; batch = min(4*batch, api.MaxPageSize) {
		changes, err := s.deps.Catalog.Search(r.Context(), filter, last, batch)
		if err != nil {
			return page, err
		}
		replaced, err := s.deps.Catalog.Replaced(r.Context(), changes)
		if err != nil {
			return page, err
		}
		for i, c := range changes {
			if shown, visible := r.caller.pastChange(c, replaced[i]); visible {
				page.Changes = append(page.Changes, shown)
			}
			if last = c.Revision - 1; len(page.Changes) == size && last > 0 {
				page.Next = c.Revision
				return page, nil
			}
		}
		if len(changes) < batch {
			return page, nil
		}
	}
}

// pastChange shows a change beside the one that it replaced, as far as the caller may see them.
// A package that gains the first of the caller's labels looks created, and one that loses the last deleted.
func (c *caller) pastChange(made, replaced catalog.Change) (shown api.PastChange, visible bool) {
	if c.Limited() {
		made, replaced = c.packageWithin(made), c.packageWithin(replaced)
		// A change to other labels alone leaves the package as it looked.
		before, after := replaced.Kind == catalog.PutPackage, made.Kind == catalog.PutPackage
		if !c.Has(made.Label) && before == after && (!after || made.Package.Equal(replaced.Package)) {
			return shown, false
		}
	}
	now, old := changeOf(made), changeOf(replaced)
	return api.PastChange{
		Revision: made.Revision, At: time.UnixMilli(made.At).UTC(), By: made.By,
		Edit:        api.Edit{Change: now, OldPolicy: old.Policy, OldPackage: old.Package},
		Description: api.Description{Before: describePut(old), After: describePut(now)},
	}, true
}

// packageWithin takes others' labels off the package that a change puts. With none left, the change is a deletion.
func (c *caller) packageWithin(change catalog.Change) catalog.Change {
	if change.Kind == catalog.PutPackage {
		if change.Package.Labels = catalog.LabelsWithin(change.Package.Labels, c.Has); len(change.Package.Labels) == 0 {
			change.Kind = catalog.DeletePackage
		}
	}
	return change
}

// describePut says in words what a change put, if anything.
func describePut(c api.Change) string {
	switch {
	case c.Policy != nil:
		return c.Policy.Describe()
	case c.Package != nil:
		return c.Package.Describe()
	}
	return ""
}

func historyFilter(r *request) (kafka.Filter, error) {
	label, labelErr := r.labelFilter()
	only, sellerErr := r.sellerFilter()
	return kafka.Filter{Label: label, Seller: only, Package: catalog.PackageID(r.query.Get("package_id"))}, cmp.Or(labelErr, sellerErr)
}
