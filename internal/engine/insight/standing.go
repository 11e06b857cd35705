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
	// linked is the impressions of linked identities that count, and own those of the asked ones.
	var linked []logformat.Impression
	own, usage := in.byLabel[label], in.usages[label]
	if p.Per == policy.Individuals {
		linked = in.ofLinks[label]
	}
	newest := distinct(slices.Concat(own[:min(1, len(own))], linked[:min(1, len(linked))]))[0]
	decider := in.decider(label, until)
	withheld := withheldUntil(usage) > until
	if withheld {
		decider, until = newest, withheldUntil(usage)
	}
	if until > 0 {
		s.State, s.Until, s.CappedBy = api.Capped, secondOf(until), millisecondOf(decider.At)
		// Before it has counted anything, a tally holds the cooldown alone.
		if tally := rule.Tally(decider.At); tally.Until() == until {
			s.State = api.CoolingDown
		} else if !withheld && p.Per != policy.Individuals {
			linked = in.countedWith(decider, label)
		}
	}
	if p.Max > 0 {
		s.WindowStart, own, linked = millisecondOf(rule.WindowStart(in.At.Unix())), in.inWindow(rule, own), in.inWindow(rule, linked)
		for _, i := range slices.Concat(own, linked) {
			point := in.point(i)
			point.counts = append(point.counts, label)
		}
	}
	s.Count, s.Linked = len(own)+len(linked), len(linked)
	if p.Strict && until > 0 {
		s.Left = new(0)
	} else if p.Strict && usage.Left(0) != policy.Unlimited {
		s.Left = new(usage.Left(0))
	}
	s.Explanation = in.explain(s, grounds{rule, newest, linked, withheld})
	if p.Status == policy.Paused {
		s.State = api.Paused
	}
	return s
}

// decider finds the newest impression that caps an asked identity on a label until a Unix second.
func (in *inspector) decider(label policy.Label, until int64) logformat.Impression {
	if until == 0 {
		return logformat.Impression{}
	}
	// Of impressions with the same identities, the newest caps for longest.
	tried := map[identity.Set]bool{}
	for _, i := range in.byLabel[label] {
		if !tried[i.Identities] && in.counter.CappedUntil(in.history, i, label) == until {
			return i
		}
		tried[i.Identities] = true
	}
	return logformat.Impression{}
}

// countedWith returns the impressions that count toward a decider's cap only through its other identities.
func (in *inspector) countedWith(decider logformat.Impression, label policy.Label) []logformat.Impression {
	return slices.DeleteFunc(slices.Clone(in.ofLinks[label]), func(i logformat.Impression) bool {
		return i.At > decider.At || !sharesIdentity(i.Identities, decider.Identities)
	})
}

// inWindow returns those of some impressions that are in a rule's window.
func (in *inspector) inWindow(rule *policy.Rule, impressions []logformat.Impression) []logformat.Impression {
	start := rule.WindowStart(in.At.Unix())
	return slices.DeleteFunc(slices.Clone(impressions), func(i logformat.Impression) bool { return i.At < start || !rule.InBucket(i.At) })
}
