package insight

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// effect is one way in which a change alters an identity's entries.
type effect int

const (
	newlyCapped effect = iota
	freed
	longer
	shorter
	// changed is any of the others.
	changed
	effectCount
)

// effects says which of them one identity has.
type effects [effectCount]bool

// maxShapes bounds what a judge remembers.
const maxShapes = 1 << 14

// judge finds the effects of a change on identities' entries. It is not safe for concurrent use.
type judge struct {
	before, after capstate.Planner
	// withdrawn is the packages that the change pauses or deletes. They lose
	// their entries, and that frees nobody, since they are eligible for nobody.
	withdrawn map[catalog.Field]bool
	// known holds the effects by shape. A label can have thousands of packages,
	// and its users' caps only a few shapes.
	known map[string]effects
	shape []byte
	times []int64
}

func newJudge(before, after *catalog.Snapshot, withdrawn map[catalog.Field]bool) *judge {
	j := &judge{withdrawn: withdrawn, known: map[string]effects{}}
	j.before.Use(before)
	j.after.Use(after)
	return j
}

// effects compares the entries that an identity's caps call for, before and after.
func (j *judge) effects(before, after []policy.Cap) effects {
	if len(before)+len(after) == 0 {
		return effects{}
	}
	j.describe(before, after)
	found, ok := j.known[string(j.shape)]
	if !ok {
		if len(j.known) >= maxShapes {
			clear(j.known)
		}
		found = j.compare(j.before.Plan(before), j.after.Plan(after))
		j.known[string(j.shape)] = found
	}
	return found
}

// describe sets j.shape to all that the effects depend on: the caps' labels, and the order of their expiries.
func (j *judge) describe(before, after []policy.Cap) {
	j.shape, j.times = j.shape[:0], j.times[:0]
	sides := [][]policy.Cap{before, after}
	for _, caps := range sides {
		for _, c := range caps {
			j.times = append(j.times, c.Until)
		}
	}
	slices.Sort(j.times)
	for _, caps := range sides {
		j.shape = binary.AppendVarint(j.shape, int64(len(caps)))
		for _, c := range caps {
			rank, _ := slices.BinarySearch(j.times, c.Until)
			j.shape = append(append(binary.AppendVarint(j.shape, int64(rank)), c.Label...), 0)
		}
	}
}

func (j *judge) compare(before, after capstate.Plan) (found effects) {
	old := slices.SortedFunc(before.Entries(), func(a, b capstate.Entry) int { return cmp.Compare(a.Field, b.Field) })
	for m := range after.Compare(old, time.Time{}) {
		switch {
		case m.Stored == 0:
			found[newlyCapped] = true
		case m.Planned > m.Stored:
			found[longer] = true
		case m.Planned > 0:
			found[shorter] = true
		case !j.withdrawn[m.Field]:
			found[freed] = true
		}
	}
	found[changed] = found != effects{}
	return found
}
