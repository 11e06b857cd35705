package logformat

import (
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Redact returns an impression's identities, less those that are blocked, or whose erasure covers its time.
func Redact(snapshot *catalog.Snapshot, identities identity.Set, at int64) identity.Set {
	if !snapshot.HasErasures() {
		return identities
	}
	return identities.Without(func(key identity.Key) bool {
		upTo, erased := snapshot.ErasedUpTo(key)
		return erased && at <= upTo
	})
}

// NamesErased reports whether any identity in the sets was ever erased or blocked.
func NamesErased(snapshot *catalog.Snapshot, sets ...identity.Set) bool {
	return snapshot.HasErasures() && slices.ContainsFunc(sets, func(set identity.Set) bool { return Redact(snapshot, set, 0) != set })
}

// Redact takes erased and blocked identities out of the draft, and removes the impressions
// that its owner was erased from. It reports whether it changed anything.
func (d *Draft) Redact(snapshot *catalog.Snapshot) (changed bool) {
	remaining := d.rows[:0]
	for _, r := range d.rows {
		if set := Redact(snapshot, d.identities(&r), r.at); set != d.identities(&r) {
			changed = true
			if !set.Has(d.owner) {
				continue
			}
			r.set = d.sets.of(set)
		}
		remaining = append(remaining, r)
	}
	d.rows = remaining
	return changed
}

// HasErased reports whether Redact would change the draft.
func (d *Draft) HasErased(snapshot *catalog.Snapshot) bool {
	return NamesErased(snapshot, d.sets.values...) &&
		slices.ContainsFunc(d.rows, func(r row) bool { return Redact(snapshot, d.identities(&r), r.at) != d.identities(&r) })
}
