package capstate

import (
	"iter"
	"slices"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/store"
)

// Plan is the entries that an identity's caps call for.
type Plan struct {
	snapshot *catalog.Snapshot
	// groups is by expiry, latest first.
	groups []store.Group
}

// Equal reports whether two plans have the same entries, in the same order.
func (p Plan) Equal(other Plan) bool {
	return slices.EqualFunc(p.groups, other.groups, func(a, b store.Group) bool {
		return a.ExpireAt == b.ExpireAt && slices.Equal(a.Fields, b.Fields)
	})
}

// Entries yields the planned entries, the latest to expire first.
func (p Plan) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, g := range p.groups {
			for _, field := range g.Fields {
				if !yield(Entry{catalog.Field(field), g.ExpireAt}) {
					return
				}
			}
		}
	}
}

// Mismatch is an entry that is not stored as planned. Its times are Unix seconds, or zero for no entry.
type Mismatch struct {
	Field           catalog.Field
	Stored, Planned int64
}

// Compare yields the mismatches between the plan and an identity's entries, as
// State.Entries returns them. An entry that has expired by now counts as absent, and
// one of a package that the catalog never had is another writer's, and is left out.
func (p Plan) Compare(stored []Entry, now time.Time) iter.Seq[Mismatch] {
	return func(yield func(Mismatch) bool) {
		planned := make([]int64, len(stored))
		for e := range p.Entries() {
			if i, found := slices.BinarySearchFunc(stored, e, byField); found {
				planned[i] = e.ExpireAt
			} else if !yield(Mismatch{e.Field, 0, e.ExpireAt}) {
				return
			}
		}
		for i, e := range stored {
			if e.ExpireAt <= now.Unix() {
				e.ExpireAt = 0
			}
			if e.ExpireAt != planned[i] && p.snapshot.EverHad(e.Field) && !yield(Mismatch{e.Field, e.ExpireAt, planned[i]}) {
				return
			}
		}
	}
}
