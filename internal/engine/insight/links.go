package insight

import (
	"cmp"
	"iter"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// links looks up, in one history at a time, whom identities have arrived with and
// what they have seen of one label. It is not safe for concurrent use.
type links struct {
	label  policy.Label
	labels labeller

	history  *logformat.History
	profiles map[identity.Key]*profile
	// timelines is shared by identities with the same circle, as most of one person's are.
	timelines map[identity.Set][]logformat.Impression
	// kept is where the profiles' impressions are kept, so that a batch reuses the last one's memory.
	kept, scratch []logformat.Impression
	sets          []identity.Set
}

// profile is what one identity's own log says.
type profile struct {
	key identity.Key
	// circle is the identity and those that have arrived on one impression with it, on any package.
	circle identity.Set
	// shown is its impressions with the label, of logged in all.
	shown  []logformat.Impression
	logged int

	// The rest is worked out when it is first needed.
	timeline []logformat.Impression
	linkedAt map[identity.Key]int64
	centre   *profile
	// met says that links.meet has listed it.
	met bool
}

func newLinks(label policy.Label, labels labeller) *links {
	return &links{label: label, labels: labels, profiles: map[identity.Key]*profile{}, timelines: map[identity.Set][]logformat.Impression{}}
}

func (l *links) use(history *logformat.History) {
	l.history, l.kept = history, l.kept[:0]
	clear(l.profiles)
	clear(l.timelines)
}

// of returns the profile of an identity whose log the history has.
func (l *links) of(key identity.Key) *profile {
	if p := l.profiles[key]; p != nil {
		return p
	}
	p, from := &profile{key: key}, len(l.kept)
	l.sets = l.sets[:0]
	for i := range l.history.Impressions(key) {
		if len(i.Identities) > len(p.circle) {
			p.circle = i.Identities
		}
		l.sets = append(l.sets, i.Identities)
		if p.logged++; l.labels.has(i, l.label) {
			l.kept = append(l.kept, i)
		}
	}
	// Mostly one impression has carried the whole circle, which spares a second walk.
	if p.circle == "" || slices.ContainsFunc(l.sets, func(s identity.Set) bool { return s != p.circle && !p.circle.Includes(s) }) {
		p.circle = identity.NewSet(l.history.Person(key)...)
	}
	p.shown, l.profiles[key] = l.kept[from:], p
	return p
}

// timeline returns, newest first, the label's impressions of an identity's whole circle.
func (l *links) timeline(p *profile) []logformat.Impression {
	if p.timeline == nil {
		p.timeline = l.timelines[p.circle]
	}
	if p.timeline == nil {
		l.scratch = append(l.scratch[:0], p.shown...)
		for key := range p.circle.All() {
			for _, i := range l.of(key).shown {
				if !i.Identities.Has(p.key) {
					l.scratch = append(l.scratch, i)
				}
			}
		}
		from := len(l.kept)
		l.kept = append(l.kept, distinct(l.scratch)...)
		p.timeline, l.timelines[p.circle] = l.kept[from:], l.kept[from:]
	}
	return p.timeline
}

// before yields, newest first, the label's impressions that come before i and carry one of its identities or a linked one.
func (l *links) before(i logformat.Impression) iter.Seq[logformat.Impression] {
	return func(yield func(logformat.Impression) bool) {
		rests := make([][]logformat.Impression, 0, identity.MaxPerImpression)
		var last identity.Set
		for key := range i.Identities.All() {
			if p := l.of(key); p.circle != last {
				timeline := l.timeline(p)
				n, _ := slices.BinarySearchFunc(timeline, i, newestFirst)
				rests, last = append(rests, timeline[n:]), p.circle
			}
		}
		for passed := &i; ; {
			var next *logformat.Impression
			for n, rest := range rests {
				if len(rest) > 0 && rest[0].Fact() == passed.Fact() {
					rest, rests[n] = rest[1:], rest[1:]
				}
				if len(rest) > 0 && (next == nil || newestFirst(rest[0], *next) < 0) {
					next = &rest[0]
				}
			}
			if next == nil || !yield(*next) {
				return
			}
			passed = next
		}
	}
}

// linkedBefore reports whether one of some identities had arrived with one of some others before a Unix millisecond.
func (l *links) linkedBefore(some, others identity.Set, at int64) bool {
	for key := range some.All() {
		p := l.of(key)
		if p.linkedAt == nil {
			p.linkedAt = map[identity.Key]int64{}
			for i := range l.history.Impressions(key) {
				for other := range i.Identities.All() {
					p.linkedAt[other] = i.At
				}
			}
		}
		for other := range others.All() {
			if since, linked := p.linkedAt[other]; linked && since < at {
				return true
			}
		}
	}
	return false
}

// newestFirst orders all impressions, also those of one millisecond.
func newestFirst(a, b logformat.Impression) int {
	if a.At != b.At {
		return cmp.Compare(b.At, a.At)
	}
	return cmp.Or(cmp.Compare(b.ID, a.ID), cmp.Compare(b.Package, a.Package), cmp.Compare(b.Nonce, a.Nonce))
}

// distinct sorts the impressions of several logs newest first, and drops the repeats.
func distinct(all []logformat.Impression) []logformat.Impression {
	slices.SortFunc(all, newestFirst)
	return slices.CompactFunc(all, func(a, b logformat.Impression) bool { return a.Fact() == b.Fact() })
}
