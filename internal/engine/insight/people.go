package insight

import (
	"context"
	"slices"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
)

// Links do not divide identities into people: A may be linked to B, and B to C. So each
// identity joins the best-linked one of its circle, its centre, and those with the same
// centre are a person. All of them are one step from it, so no chain is followed. An
// impression belongs to the person of its own best-linked identity.

// bestLinked returns the one of some identities with the largest circle, and of several the lowest key.
func (l *links) bestLinked(keys identity.Set) (best *profile) {
	for key := range keys.All() {
		if p := l.of(key); best == nil || p.circle.Len() > best.circle.Len() {
			best = p
		}
	}
	return best
}

// centre needs the logs of the identity's circle.
func (l *links) centre(p *profile) *profile {
	if p.centre == nil {
		p.centre = l.bestLinked(p.circle)
	}
	return p.centre
}

// meet adds the centre of an impression's person to a list, unless it is there.
func (l *links) meet(centres []*profile, i logformat.Impression) []*profile {
	if c := l.centre(l.bestLinked(i.Identities)); !c.met {
		c.met, centres = true, append(centres, c)
	}
	return centres
}

// frequencies returns how many impressions each of a batch's people has in the period. A person
// may be met in several batches, and is counted in the one with the lowest anchor of those impressions.
func (rep *reporter) frequencies(ctx context.Context, batch *cohort.Batch, l *links, centres []*profile) ([]int, error) {
	if err := rep.readCircles(ctx, l, centres); err != nil {
		return nil, err
	}
	var around []*profile
	for _, c := range centres {
		for key := range c.circle.All() {
			around = append(around, l.of(key))
		}
	}
	if err := rep.readCircles(ctx, l, around); err != nil {
		return nil, err
	}
	var counts []int
	for _, c := range centres {
		if n, lowest := rep.countPerson(l, c); n > 0 && batch.HasAnchor(lowest) {
			counts = append(counts, n)
		}
	}
	return counts, nil
}

// readCircles adds to the history the logs that it lacks of some identities' circles. Mostly there are none.
func (rep *reporter) readCircles(ctx context.Context, l *links, profiles []*profile) error {
	var keys []identity.Key
	for _, p := range profiles {
		for key := range p.circle.All() {
			if l.history.Logs[key] == nil {
				keys = append(keys, p.key)
				break
			}
		}
	}
	slices.SortFunc(keys, identity.Key.Compare)
	return rep.logs.Extend(ctx, rep.snapshot, l.history, slices.Compact(keys))
}

// countPerson returns the number of a person's impressions in the period, and their lowest anchor.
func (rep *reporter) countPerson(l *links, centre *profile) (n int, lowest identity.Key) {
	for key := range centre.circle.All() {
		member := l.of(key)
		if l.centre(member) != centre {
			continue
		}
		for _, i := range member.shown {
			if _, inPeriod := rep.period.day(i); !inPeriod || l.bestLinked(i.Identities) != member {
				continue
			}
			if anchor := logformat.Anchor(i.Identities); n == 0 || anchor.Compare(lowest) < 0 {
				lowest = anchor
			}
			n++
		}
	}
	return n, lowest
}
