package insight

import (
	"context"
	"slices"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// noteCounted notes which touched labels have per or strict, before or after.
func (p *previewer) noteCounted() {
	p.strict = map[policy.Label]int{}
	for label := range p.labels {
		for _, snapshot := range []*catalog.Snapshot{p.before, p.after} {
			if rule := snapshot.Rule(label); rule != nil {
				p.perPerson = p.perPerson || rule.Policy().Per == policy.Individuals
				if rule.Policy().Strict {
					p.strict[label] = mostOfOneSeller(p.after, label)
				}
			}
		}
	}
}

// mostOfOneSeller returns the most active packages with a label that one answer can have.
func mostOfOneSeller(snapshot *catalog.Snapshot, label policy.Label) (most int) {
	bySeller := map[seller.URL]int{}
	for f := range snapshot.EverLabelled(label) {
		ref, _ := snapshot.Lookup(f)
		if pkg, registered := snapshot.Package(ref); registered && pkg.Status == policy.Active && slices.Contains(pkg.Labels, label) {
			bySeller[ref.Seller]++
			most = max(most, bySeller[ref.Seller])
		}
	}
	return most
}

// addLinked adds to a batch's users the identities that are not in the cohort, and yet are withheld
// with a linked one that is. Each goes with the lowest such link, and so is in one batch.
func (p *previewer) addLinked(ctx context.Context, batch *cohort.Batch, users map[identity.Key][]member) error {
	anchors, seen := map[identity.Key]identity.Key{}, map[identity.Key]bool{}
	var outside []identity.Key
	for anchor, members := range users {
		for _, m := range members {
			anchors[m.key] = anchor
			for _, key := range batch.History.Person(m.key)[1:] {
				if !seen[key] && !batch.InCohort(key) {
					outside = append(outside, key)
				}
				seen[key] = true
			}
		}
	}
	if err := p.logs.Extend(ctx, p.after, batch.History, outside); err != nil {
		return err
	}
	for _, key := range outside {
		inside := slices.DeleteFunc(batch.History.Person(key), func(link identity.Key) bool { return !batch.InCohort(link) })
		if len(inside) == 0 { // Its log is full, and no longer names the link.
			continue
		}
		if anchor, here := anchors[slices.MinFunc(inside, identity.Key.Compare)]; here {
			users[anchor] = append(users[anchor], member{key: key})
		}
	}
	return nil
}

// offered returns how many of a label's packages an answer offers to a member, on one side of the change.
func (p *previewer) offered(m member, side int, label policy.Label) int {
	if cappedUntil(m.caps[side], label) > 0 {
		return 0
	}
	rule := [2]*catalog.Snapshot{p.before, p.after}[side].Rule(label)
	if rule == nil || !rule.Policy().Strict {
		return p.strict[label]
	}
	u := m.usages[side][label]
	if u == nil {
		u = &evaluate.Usage{Allowance: rule.Allowance(p.now.Unix(), p.now.Unix())}
	}
	return min(p.strict[label], u.Left(0))
}

// offers reports whether a member, though eligible before and after, gets fewer or more packages of some strict label.
func (p *previewer) offers(m member) (fewer, more bool) {
	for label := range p.strict {
		if before, after := p.offered(m, 0, label), p.offered(m, 1, label); before > 0 && after > 0 {
			fewer, more = fewer || after < before, more || after > before
		}
	}
	return fewer, more
}
