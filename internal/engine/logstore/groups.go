package logstore

import (
	"math"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
)

// groups lists a batch's impressions for each identity that they carry. The lists
// are linked through one slice, so that thousands of them cost a few allocations.
type groups struct {
	owners []identity.Key
	// firsts has each owner's first link.
	firsts []int32
	// links[0] is unused, so that zero ends a list.
	links []link
}

type link struct{ impression, next int32 }

func groupByIdentity(impressions []logformat.Impression) groups {
	g := groups{links: make([]link, 1, 1+3*len(impressions))}
	numbers := make(map[identity.Key]int32, len(impressions))
	for n, i := range slices.Backward(impressions) {
		for key := range i.Identities.All() {
			number, known := numbers[key]
			if !known {
				number = int32(len(g.owners))
				numbers[key], g.owners, g.firsts = number, append(g.owners, key), append(g.firsts, 0)
			}
			g.links = append(g.links, link{int32(n), g.firsts[number]})
			g.firsts[number] = int32(len(g.links) - 1)
		}
	}
	return g
}

// addTo adds one owner's impressions to its draft, and returns the time of the earliest.
func (g *groups) addTo(d *logformat.Draft, owner int, impressions []logformat.Impression) int64 {
	earliest := int64(math.MaxInt64)
	for at := g.firsts[owner]; at != 0; at = g.links[at].next {
		n := g.links[at].impression
		d.Add(&impressions[n], n)
		earliest = min(earliest, impressions[n].At)
	}
	return earliest
}
