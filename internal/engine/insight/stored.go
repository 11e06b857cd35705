package insight

import (
	"cmp"
	"slices"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
)

// maxDifferences is the most wrong entries that an inspection lists.
const maxDifferences = 20

// compareStored holds each asked identity's cap state against its caps, and returns the fields or labels that are wrong.
func (in *inspector) compareStored(stored []capstate.Stored) map[catalog.Field]bool {
	var planner capstate.Planner
	planner.Use(in.snapshot)
	in.Stored.Differences = []api.Difference{}
	wrong := map[catalog.Field]bool{}
	for n, key := range in.asked {
		inForce := slices.DeleteFunc(slices.Clone(in.caps.Of(key)), func(c policy.Cap) bool { return in.snapshot.Rule(c.Label) == nil })
		in.Stored.Entries += stored[n].Len()
		mismatches := slices.SortedFunc(stored[n].Compare(&planner, inForce, in.At), func(a, b capstate.Mismatch) int { return cmp.Compare(a.Field, b.Field) })
		for _, m := range mismatches {
			wrong[m.Field] = true
			in.Stored.Wrong++
			if in.Stored.Wrong <= maxDifferences {
				held := secondOf(min(m.Stored, event.LastSecond)) // JSON holds no later time, and an entry may never expire.
				in.Stored.Differences = append(in.Stored.Differences, api.Difference{Identity: in.number(key), Field: m.Field, Stored: held, Expected: secondOf(m.Planned)})
			}
		}
	}
	in.Stored.Agrees = len(wrong) == 0
	return wrong
}
