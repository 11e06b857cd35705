package logstore

import (
	"iter"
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

// of yields the numbers of one owner's impressions.
func (g *groups) of(owner int) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for at := g.firsts[owner]; at != 0 && yield(g.links[at].impression); {
			at = g.links[at].next
		}
	}
}
