package catalog

import (
	"slices"

	"github.com/tidwall/btree"

	"example.com/capline/pkg/policy"
)

// Within returns the catalog as it looks to someone who may see only some labels. It has their
// policies, and the packages that have or had one of them, without their other labels. A package
// that has none of them now looks deleted. Erasures, blocks and play windows stay whole, because
// they decide which impressions count.
func (s *Snapshot) Within(visible func(policy.Label) bool) *Snapshot {
	view := *s
	view.labels, view.countedWhenAsked = btree.Map[policy.Label, labelState]{}, 0
	view.packages, view.byFingerprint = btree.Map[string, *registration]{}, btree.Map[Fingerprint, *registration]{}
	s.labels.Scan(func(label policy.Label, state labelState) bool {
		if !visible(label) {
			return true
		}
		view.labels.Load(label, state)
		if rule := state.activeRule(); rule != nil && rule.Policy().CountsWhenAsked() {
			view.countedWhenAsked++
		}
		for m := state.members; m != nil; m = m.before {
			if _, done := view.byFingerprint.Get(m.pkg); !done {
				whole, _ := s.byFingerprint.Get(m.pkg)
				r := whole.within(visible)
				if view.byFingerprint.Set(m.pkg, r); !r.deleted {
					view.packages.Set(r.sortKey(), r)
				}
			}
		}
		return true
	})
	return &view
}

func (r registration) within(visible func(policy.Label) bool) *registration {
	r.Labels = LabelsWithin(r.Labels, visible)
	r.deleted = r.deleted || len(r.Labels) == 0
	for link := &r.history; *link != nil; link = &(*link).before {
		e := **link
		e.Labels = LabelsWithin(e.Labels, visible)
		*link = &e
	}
	return &r
}

// LabelsWithin returns a copy of labels with only the visible ones, never nil.
func LabelsWithin(labels []policy.Label, visible func(policy.Label) bool) []policy.Label {
	return slices.DeleteFunc(append([]policy.Label{}, labels...), func(l policy.Label) bool { return !visible(l) })
}
