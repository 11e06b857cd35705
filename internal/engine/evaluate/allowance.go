package evaluate

import (
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Usage is what some identities have had of one label, taken together.
type Usage struct {
	policy.Allowance
	// ByNonce counts their recent impressions by token.
	ByNonce map[logformat.NonceHash]int
}

// Usage counts the impressions that carry any of the keys, for labels that have an active policy.
// It is for an answer that may be served from now on for some time. ByNonce goes back as far as recently.
func (e *Evaluator) Usage(h *logformat.History, keys []identity.Key, labels []policy.Label, now time.Time, served, recently time.Duration) map[policy.Label]*Usage {
	usages := make(map[policy.Label]*Usage, len(labels))
	recent := now.Add(-recently).UnixMilli()
	since := recent
	for _, label := range labels {
		u := &Usage{Allowance: e.snapshot.Rule(label).Allowance(now.Unix(), now.Add(served).Unix())}
		usages[label], since = u, min(since, u.Since())
	}
	for i := range h.Impressions(keys...) {
		if i.At < since {
			break
		}
		for _, c := range e.labelsAt(i.Package, i.At) {
			if u := usages[c.label]; u != nil {
				u.add(i, recent)
			}
		}
	}
	return usages
}

func (u *Usage) add(i logformat.Impression, recent int64) {
	u.Count(i.At)
	if i.At >= recent {
		if u.ByNonce == nil {
			u.ByNonce = map[logformat.NonceHash]int{}
		}
		u.ByNonce[i.Nonce]++
	}
}
