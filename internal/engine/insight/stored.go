package insight

import (
	"maps"
	"slices"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
)

// maxDifferences is the most wrong entries that an inspection lists.
const maxDifferences = 20

// compareStored holds each asked identity's entries against its caps, and returns the fields that are wrong.
func (in *inspector) compareStored(stored [][]capstate.Entry) map[catalog.Field]bool {
	var planner capstate.Planner
	planner.Use(in.snapshot)
	in.Stored.Differences = []api.Difference{}
	wrong := map[catalog.Field]bool{}
	for n, key := range in.asked {
		inForce := slices.DeleteFunc(slices.Clone(in.history.Caps(key)), func(c policy.Cap) bool { return in.snapshot.Rule(c.Label) == nil })
		expected, held := expiries(planner.Plan(inForce)), map[catalog.Field]int64{}
		for _, entry := range stored[n] {
			if entry.ExpireAt > in.At.Unix() {
				held[entry.Field] = min(entry.ExpireAt, event.LastSecond) // JSON holds no later time, and an entry may never expire.
			}
		}
		in.Stored.Entries += len(held)
		either := maps.Clone(expected)
		maps.Copy(either, held)
		for _, field := range slices.Sorted(maps.Keys(either)) {
			if held[field] == expected[field] {
				continue
			}
			if wrong[field], in.Stored.Wrong = true, in.Stored.Wrong+1; in.Stored.Wrong <= maxDifferences {
				in.Stored.Differences = append(in.Stored.Differences, api.Difference{Identity: in.number(key), Field: field, Stored: secondOf(held[field]), Expected: secondOf(expected[field])})
			}
		}
	}
	in.Stored.Agrees = len(wrong) == 0
	return wrong
}
