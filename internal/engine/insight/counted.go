package insight

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// counter finds what identity-match finds when it counts the logs for a request, under
// per and strict. It leaves out holds. It is not safe for concurrent use.
type counter struct {
	evaluate.Evaluator
	labels labeller
	now    time.Time
}

func newCounter(snapshot *catalog.Snapshot, now time.Time) *counter {
	c := &counter{labels: newLabeller(snapshot), now: now}
	c.Use(snapshot)
	return c
}

// usages returns the usage of each such label of which the request's identities, or under per their links, have an impression.
func (c *counter) usages(h *logformat.History, request ...identity.Key) map[policy.Label]*evaluate.Usage {
	if !c.labels.snapshot.CountsWhenAsked() {
		return nil
	}
	usages := map[policy.Label]*evaluate.Usage{}
	add := func(keys []identity.Key, wanted func(policy.Policy) bool) {
		if labels := c.labelsOf(h, keys, wanted); len(labels) > 0 {
			maps.Copy(usages, c.Usage(h, keys, labels, c.now, 0, 0))
		}
	}
	add(request, func(p policy.Policy) bool { return p.Strict && p.Per != policy.Individuals })
	add(h.Person(request...), func(p policy.Policy) bool { return p.Per == policy.Individuals })
	return usages
}

func (c *counter) labelsOf(h *logformat.History, keys []identity.Key, wanted func(policy.Policy) bool) (found []policy.Label) {
	for _, key := range keys {
		for i := range h.Impressions(key) {
			for _, label := range c.labels.of(i) {
				if slices.Contains(found, label) {
					continue
				}
				if rule := c.labels.snapshot.Rule(label); rule != nil && wanted(rule.Policy()) {
					found = append(found, label)
				}
			}
		}
	}
	return found
}

// withheldUntil returns the Unix second until which a usage, which may be nil, allows nothing. It is zero if some is left.
func withheldUntil(u *evaluate.Usage) int64 {
	if u == nil || u.Left(0) > 0 {
		return 0
	}
	return u.Until()
}

// withCounted returns an identity's caps, raised to what counting withholds.
func withCounted(caps []policy.Cap, usages map[policy.Label]*evaluate.Usage) []policy.Cap {
	for label, u := range usages {
		if until := withheldUntil(u); until > cappedUntil(caps, label) {
			caps = slices.DeleteFunc(slices.Clone(caps), func(c policy.Cap) bool { return c.Label == label })
			caps = append(caps, policy.Cap{Label: label, Until: until})
			slices.SortFunc(caps, func(a, b policy.Cap) int { return cmp.Compare(a.Label, b.Label) })
		}
	}
	return caps
}
