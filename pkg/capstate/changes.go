package capstate

import (
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// Outdates reports whether it may be wrong to raise cap state, under a snapshot, by a cap that was computed at another revision.
func (s *State) Outdates(snapshot *catalog.Snapshot, label policy.Label, computed catalog.Revision) bool {
	if s.Layout() == Labels {
		return snapshot.MayShorten(label, computed)
	}
	return snapshot.Outdates(label, computed)
}

// Stale returns whose cap state the changes after a revision may have made wrong, erasures aside: the users of
// some labels, and the users of some packages from a time on, with the identities that these have arrived with.
func (s *State) Stale(snapshot *catalog.Snapshot, after catalog.Revision) (labels []policy.Label, packages map[catalog.Fingerprint]int64) {
	if s.Layout() == Labels {
		changes := snapshot.CountChangesSince(after)
		return changes.Policies, changes.Packages
	}
	return snapshot.Since(after).Labels, nil
}
