package insight

import (
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// longestServeWindow is how long the protocol lets a seller keep an answer.
const longestServeWindow = 300 * time.Second

// referee judges each impression of a label under the policy of its time, so
// that lowering a cap blames no seller for the past. It is not safe for concurrent use.
type referee struct {
	terms terms
	// caps and rules have one for each term. A rule is nil where no policy was in force.
	caps  []*capHistory
	rules []*policy.Rule
	links *links
	// replayWindow is the play window of a package that has none.
	replayWindow time.Duration

	// firstPlayed holds the time of each token's first impression, for the anchor whose log was read last.
	firstPlayed map[logformat.NonceHash]int64
	anchor      identity.Key
}

func newReferee(t terms, links *links, replayWindow time.Duration) *referee {
	r := &referee{terms: t, links: links, replayWindow: replayWindow}
	for _, term := range t {
		r.caps = append(r.caps, newCapHistory(term.snapshot, links.label, links.labels, maxShared/len(t)))
		r.rules = append(r.rules, term.snapshot.Rule(links.label))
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
	switch {
	case r.rules[n] == nil:
		return d
	case r.capped(n, i, i.At):
		d.Over = 1
	case !r.noneLeft(n, i, func(logformat.Impression) bool { return true }):
		return d
	}
	if d.OverPeople = 1; r.toldNo(n, i) {
		d.Late = 1
	}
	return d
}

// capped reports whether the impressions before a Unix millisecond had one of i's identities capped at i's time, in term n.
func (r *referee) capped(n int, i logformat.Impression, before int64) bool {
	for key := range i.Identities.All() {
		if r.caps[n].until(key, before) > i.At/1000 {
			return true
		}
	}
	return false
}

// noneLeft reports whether term n allowed no more at i's time, after those of the earlier
// impressions of its identities and their links that count.
func (r *referee) noneLeft(n int, i logformat.Impression, counts func(logformat.Impression) bool) bool {
	allowance := r.rules[n].Allowance(i.At/1000, i.At/1000)
	since := allowance.Since()
	for earlier := range r.links.before(i) {
		if earlier.At < since {
			break
		}
		if counts(earlier) {
			if allowance.Count(earlier.At); allowance.Left(0) == 0 {
				return true
			}
		}
	}
	return false
}

// toldNo reports whether Identity Match refused an impression's package whenever its seller can have asked.
// Only what was known at the earliest such time counts: the policy, the package's labels, the impressions and the links.
func (r *referee) toldNo(n int, i logformat.Impression) bool {
	asked := r.earliestAsk(i)
	if asked < r.terms[n].from || !r.links.labels.has(logformat.Impression{At: asked, Package: i.Package}, r.links.label) {
		return false
	}
	if r.capped(n, i, asked) {
		return true
	}
	p := r.rules[n].Policy()
	return p.CountsWhenAsked() && r.noneLeft(n, i, func(earlier logformat.Impression) bool {
		return earlier.At < asked && (sharesIdentity(earlier.Identities, i.Identities) ||
			p.Per == policy.Individuals && r.links.linkedBefore(i.Identities, earlier.Identities, asked))
	})
}

// earliestAsk returns the earliest Unix millisecond at which a seller that obeys the protocol can have asked for an
// impression. It had the answer before the token's first impression, which may have waited a serve window or a play window.
func (r *referee) earliestAsk(i logformat.Impression) int64 {
	wait := r.links.labels.snapshot.PlayWindow(i.Package, i.At)
	if wait == 0 {
		wait = r.replayWindow
	}
	return r.firstWithToken(i) - max(wait, longestServeWindow).Milliseconds()
}

func (r *referee) firstWithToken(i logformat.Impression) int64 {
	if i.Nonce == 0 {
		return i.At
	}
	// A token's impressions carry the same identities, so one log has them all.
	if anchor := logformat.Anchor(i.Identities); r.firstPlayed == nil || anchor != r.anchor {
		r.anchor, r.firstPlayed = anchor, map[logformat.NonceHash]int64{}
		for other := range r.links.history.Impressions(anchor) {
			r.firstPlayed[other.Nonce] = other.At
		}
	}
	return r.firstPlayed[i.Nonce]
}

func sharesIdentity(a, b identity.Set) bool {
	for key := range a.All() {
		if b.Has(key) {
			return true
		}
	}
	return false
}
