// Package evaluate is the rule: from logs, a catalog and a time it finds caps. It
// does no I/O and changes neither. Workers, sweeps, previews and reports all use it.
package evaluate

import (
	"math"
	"slices"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Evaluator applies one snapshot's policies to histories. All that it keeps between
// calls is look-ups and scratch space, so it is not safe for concurrent use. Call Use first.
type Evaluator struct {
	snapshot *catalog.Snapshot
	// packages and labels hold what has been looked up in the snapshot.
	packages map[catalog.Fingerprint]*timeline
	labels   map[policy.Label]*counter
	// recent is a cache in front of packages, and costs a third as much to ask.
	recent [recentPackages]*timeline

	walk   logformat.Walk
	logs   []*logformat.Log
	recall recall
	// round numbers the tallies, so that counters need no clearing between them.
	round   int
	started []*counter
	found   []policy.Cap
}

// Evaluate returns the caps of a history's Asked identities that last beyond now.
func (e *Evaluator) Evaluate(h *logformat.History, now time.Time) Caps {
	spans := newSpans(len(h.Asked))
	for _, key := range h.Asked {
		spans.add(h.Logs[key], math.MinInt64, math.MinInt64)
	}
	return e.capsOf(h, spans, now.Unix())
}

// Fires returns the caps that additions to logs call for, and that last beyond now.
// It leaves out those that an impression just before has already called for.
func (e *Evaluator) Fires(h *logformat.History, additions []logformat.Addition, now time.Time) Caps {
	spans := newSpans(len(additions))
	for _, a := range additions {
		firedBefore := a.Since
		if a.HasDuplicate { // An earlier try may have stored impressions, and died before it fired.
			firedBefore = math.MinInt64
		}
		spans.add(h.Logs[a.Owner], a.Since, firedBefore)
	}
	return e.capsOf(h, spans, now.Unix())
}

// CappedUntil returns the Unix second until which one impression capped its
// identities on a label, or zero if it did not. The history must have their
// logs, as one that was read for any of them does.
func (e *Evaluator) CappedUntil(h *logformat.History, i logformat.Impression, label policy.Label) int64 {
	for _, c := range e.tally(h, logformat.Span{Identities: i.Identities, Oldest: i.At, Newest: i.At}, i.At/1000, exactly) {
		if c.label == label && c.tally.Until() > i.At/1000 {
			return c.tally.Until()
		}
	}
	return 0
}

func (e *Evaluator) capsOf(h *logformat.History, spans spans, now int64) Caps {
	var caps Caps
	for _, s := range spans.all {
		e.found = e.found[:0]
		var changedAt int64
		for _, c := range e.tally(h, s.Span, now, exactly) {
			if until := c.tally.Until(); until > now {
				e.found, changedAt = append(e.found, policy.Cap{Label: c.label, Until: until}), max(changedAt, c.changedAt)
			}
		}
		// An impression from before a label changed does not serve: its cap would wait for the sweep.
		if len(e.found) > 0 && s.firedBefore > changedAt+1 {
			e.dropFired(h, logformat.Span{Identities: s.Identities, Oldest: max(changedAt+1, s.firedBefore-repeatSpan), Newest: s.firedBefore - 1}, now)
		}
		caps.raise(s.Identities, e.found)
	}
	return caps
}

// repeatSpan is how far back an impression makes a later one's cap a repeat,
// in milliseconds. It covers an ad break or a bot. A user who is served again
// later is capped again, in case the entry has gone missing.
const repeatSpan = 300_000

// dropFired takes out of e.found the caps that an earlier impression with at least the same
// identities has called for. That one's worker fires them, or leaves it to a still earlier one.
func (e *Evaluator) dropFired(h *logformat.History, earlier logformat.Span, now int64) {
	e.tally(h, earlier, now, identity.Set.Includes, e.found...)
	e.found = slices.DeleteFunc(e.found, func(found policy.Cap) bool {
		c := e.labels[found.Label]
		return c.round == e.round && c.tally.Until() >= found.Until
	})
}
