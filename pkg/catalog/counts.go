package catalog

import (
	"math"
	"slices"

	"example.com/capline/pkg/policy"
)

// An identity's caps on labels depend on less than its entries do: on the policies, and on what each
// impression counts toward. A change to a package alters the second only for that package's own
// impressions: all of them at its first registration, and later those from the change's time on.

// noteCounts takes a package before and after the present change, and reports whether
// some of its impressions may now count otherwise toward a label with an active policy.
func (s *Snapshot) noteCounts(old, now *Package) (altered bool) {
	// Another play window can make an impression count, and can stop it from counting.
	differs := func(label policy.Label, other *Package) bool {
		return s.Rule(label) != nil && (old.PlayWindow != now.PlayWindow || !slices.Contains(other.Labels, label))
	}
	for _, label := range old.Labels {
		if differs(label, now) {
			state, _ := s.labels.Get(label)
			state.lost, altered = s.revision, true
			s.labels.Set(label, state)
		}
	}
	return altered || slices.ContainsFunc(now.Labels, func(label policy.Label) bool { return differs(label, old) })
}

// MayShorten reports whether a cap on a label that was computed at another revision may be longer
// than one computed at s, erasures aside. More impressions only ever lengthen a cap.
func (s *Snapshot) MayShorten(label policy.Label, computed Revision) bool {
	if computed == s.revision {
		return false
	}
	state, _ := s.labels.Get(label)
	return computed > s.revision || max(state.ruled, state.lost) > computed
}

// CountChanges is what a run of changes did to caps on labels, erasures aside.
type CountChanges struct {
	// Policies are the labels whose policy changed, and was or is active.
	Policies []policy.Label
	// Packages has those whose impressions may count otherwise, from a time in Unix milliseconds on.
	Packages map[Fingerprint]int64
}

// CountChangesSince returns what the changes after a revision did to caps on labels.
func (s *Snapshot) CountChangesSince(revision Revision) CountChanges {
	c := CountChanges{Packages: map[Fingerprint]int64{}}
	s.labels.Scan(func(label policy.Label, state labelState) bool {
		if state.ruled > revision {
			c.Policies = append(c.Policies, label)
		}
		return true
	})
	s.byFingerprint.Scan(func(f Fingerprint, r *registration) bool {
		for e := r.history; e != nil && e.revision > revision; e = e.before {
			switch {
			case e.altersCounts && e.before == nil:
				c.Packages[f] = math.MinInt64
			case e.altersCounts:
				c.Packages[f] = e.From
			}
		}
		return true
	})
	return c
}
