package insight

import (
	"math"
	"sort"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// MaxTerms is how many of a policy's latest changes a report tells apart.
const MaxTerms = 100

// lateAfter is the longest serve window that the protocol allows, in milliseconds.
var lateAfter = logstore.DefaultReplayWindow.Milliseconds()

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

// referee judges each impression of a label under the policy of its time, so
// that lowering a cap blames no seller for the past. It is not safe for concurrent use.
type referee struct {
	terms terms
	// caps has one for each term.
	caps []*capHistory
}

func newReferee(t terms, label policy.Label, labels labeller) *referee {
	r := &referee{terms: t}
	for _, term := range t {
		r.caps = append(r.caps, newCapHistory(term.snapshot, label, labels, maxShared/len(t)))
	}
	return r
}

// use starts on a history, which must decide the caps of every identity of the impressions that are judged.
func (r *referee) use(history *logformat.History) {
	for _, caps := range r.caps {
		caps.use(history)
	}
}

// present is the caps under today's policy.
func (r *referee) present() *capHistory { return r.caps[len(r.caps)-1] }

// judge counts one impression.
func (r *referee) judge(i logformat.Impression) api.Delivery {
	d, n := api.Delivery{Impressions: 1}, r.terms.index(i.At)
	for key := range i.Identities.All() {
		if r.caps[n].until(key, i.At) <= i.At/1000 {
			continue
		}
		d.Over = 1
		if earlier := i.At - lateAfter; earlier >= r.terms[n].from && r.caps[n].until(key, earlier) > i.At/1000 {
			d.Late = 1
		}
	}
	return d
}
