package insight

import (
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// standing works out one label. rule is nil if it has no policy.
func (in *inspector) standing(label policy.Label, rule *policy.Rule) api.Standing {
	s := api.Standing{Label: label, State: api.NoPolicy, Count: len(in.byLabel[label])}
	p, exists := in.snapshot.Policy(label)
	if !exists {
		s.Explanation = "The label has no policy, so it caps nobody."
		return s
	}
	s.Policy, s.State = &p, api.Free
	var until int64
	for _, key := range in.asked {
		until = max(until, cappedUntil(in.caps.Of(key), label))
	}
	var through []identity.Key
	if decider, found := in.decider(label, until); found {
		s.State, s.Until, s.CappedBy = api.Capped, secondOf(until), millisecondOf(decider.At)
		// Before it has counted anything, a tally holds the cooldown alone.
		if tally := rule.Tally(decider.At); tally.Until() == until {
			s.State = api.CoolingDown
		} else {
			through = in.countLinked(&s, rule, decider)
		}
	}
	if p.Max > 0 {
		s.WindowStart = millisecondOf(rule.WindowStart(in.At.Unix()))
		s.Count = s.Linked + len(in.countInWindow(label, rule, in.byLabel[label]))
	}
	s.Explanation = in.explain(s, through)
	if p.Status == policy.Paused {
		s.State = api.Paused
	}
	return s
}

// decider finds the newest impression that caps an asked identity on a label until a Unix second.
func (in *inspector) decider(label policy.Label, until int64) (logformat.Impression, bool) {
	if until == 0 {
		return logformat.Impression{}, false
	}
	// Of impressions with the same identities, the newest caps for longest.
	tried := map[identity.Set]bool{}
	for _, i := range in.byLabel[label] {
		if !tried[i.Identities] && in.evaluator.CappedUntil(in.history, i, label) == until {
			return i, true
		}
		tried[i.Identities] = true
	}
	return logformat.Impression{}, false
}

// countLinked counts the impressions that reach a cap only through the
// decider's other identities, and returns those identities.
func (in *inspector) countLinked(s *api.Standing, rule *policy.Rule, decider logformat.Impression) (through []identity.Key) {
	others := slices.Collect(decider.Identities.Without(func(key identity.Key) bool { return slices.Contains(in.asked, key) }).All())
	var linked []logformat.Impression
	for i := range in.history.Impressions(others...) {
		if i.At <= decider.At && in.labels.has(i, s.Label) && !slices.ContainsFunc(in.asked, i.Identities.Has) {
			linked = append(linked, i)
		}
	}
	for _, i := range in.countInWindow(s.Label, rule, linked) {
		s.Linked++
		for _, key := range others {
			if i.Identities.Has(key) && !slices.Contains(through, key) {
				through = append(through, key)
			}
		}
	}
	return through
}

// countInWindow marks on the timeline, and returns, those of a label's impressions that are in its window.
func (in *inspector) countInWindow(label policy.Label, rule *policy.Rule, impressions []logformat.Impression) (counted []logformat.Impression) {
	start := rule.WindowStart(in.At.Unix())
	for _, i := range impressions {
		if i.At >= start && rule.InBucket(i.At) {
			p := in.point(i)
			p.counts, counted = append(p.counts, label), append(counted, i)
		}
	}
	return counted
}
