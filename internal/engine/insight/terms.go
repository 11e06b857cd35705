package insight

import (
	"math"
	"sort"

	"example.com/capline/pkg/catalog"
)

// MaxTerms is how many of a policy's latest changes a report tells apart.
const MaxTerms = 100

// term is a time in which a label's policy stayed the same.
type term struct {
	// from is in Unix milliseconds.
	from int64
	// snapshot is today's catalog with the policy of that time.
	snapshot *catalog.Snapshot
}

// terms is oldest first, and never empty. As with a package's labels, the first
// also covers the time before it, so that imported history can be judged.
type terms []term

// newTerms takes the changes that put or deleted a label's policy, oldest first.
func newTerms(snapshot *catalog.Snapshot, changes []catalog.Change) terms {
	if len(changes) == 0 {
		return terms{{math.MinInt64, snapshot}}
	}
	var all terms
	var from int64
	for _, c := range changes[max(0, len(changes)-MaxTerms):] {
		from = max(from, c.At)
		all = append(all, term{from, snapshot.Apply(c)})
	}
	return all
}

// index returns which term holds a Unix millisecond.
func (t terms) index(at int64) int {
	return sort.Search(len(t)-1, func(i int) bool { return t[i+1].from > at })
}
