package evaluate

import (
	"math"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// recall picks from summaries the impressions that can decide a span's caps: for each of its
// labels, as many as the maximum. The newest of all logs together are among each log's own newest.
type recall struct {
	*Evaluator
	logs [identity.MaxPerImpression]logformat.Recalled
	// counters is the span's labels that have a maximum, and open is how many of them want more.
	counters []*counter
	open     int
	// Impressions before oldest are older than the span, and those before horizon are in no window.
	oldest, horizon int64
}

// walkRecalled fills the walk for a span, some of whose identities' logs are summarized.
// The span's own impressions are in a head. only is as in tally.
func (e *Evaluator) walkRecalled(logs []*logformat.Log, s logformat.Span, now int64, only []policy.Cap) {
	r := &e.recall
	r.Evaluator, r.counters, r.oldest, r.horizon = e, r.counters[:0], s.Oldest, math.MaxInt64
	for _, log := range logs {
		e.walk.Add(log, s.Newest)
	}
	for _, record := e.walk.Next(); record != nil && record.At() >= s.Oldest; _, record = e.walk.Next() {
		for _, c := range e.labelsAt(record.Package(), record.At()) {
			if c.recallRound != e.round && c.most > 0 && (only == nil || slices.ContainsFunc(only, func(o policy.Cap) bool { return o.Label == c.label })) {
				c.recallRound, r.counters, r.horizon = e.round, append(r.counters, c), min(r.horizon, c.windowStartAt(now))
			}
		}
	}
	e.walk.Reset()
	for i, log := range logs {
		for _, c := range r.counters {
			c.toRecall = c.most
		}
		r.open = len(r.counters)
		r.logs[i].Recall(log, s.Newest, r)
		e.walk.Add(&r.logs[i].Log, s.Newest)
	}
}

// Wants implements logformat.Picker.
func (r *recall) Wants(pkg catalog.Fingerprint) bool {
	for _, labels := range r.timeline(pkg).labels {
		for _, c := range labels {
			if c.recallRound == r.round {
				return true
			}
		}
	}
	return false
}

// Pick implements logformat.Picker.
func (r *recall) Pick(pkg catalog.Fingerprint, at int64) (take, more bool) {
	if at >= r.oldest {
		return true, true
	}
	if at < r.horizon {
		return false, false
	}
	for _, c := range r.labelsAt(pkg, at) {
		if c.recallRound == r.round && c.toRecall > 0 && c.rule.InBucket(at) {
			take = true
			if c.toRecall--; c.toRecall == 0 {
				r.open--
			}
		}
	}
	return take, r.open > 0
}
