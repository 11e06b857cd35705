package evaluate

import (
	"math"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// counter is one label's state while one span is evaluated.
type counter struct {
	label policy.Label
	rule  *policy.Rule
	// changedAt is the snapshot's ChangedAt.
	changedAt int64
	// most is the policy's maximum. In recallRound, toRecall more are wanted from the summary at hand.
	most, recallRound, toRecall int
	// round is the one in which tally was started.
	round int
	tally policy.Tally
	// Before the tally starts, ties counts the impressions at tieAt: they are no
	// later than one of the span's that has the same time and sorts before them.
	tieRound, ties int
	tieAt          int64
	// windowStart is the rule's, at the Unix second windowAt.
	windowAt, windowStart int64
}

// tally walks back through the logs of a span's identities, once for all labels, and
// returns the labels' counters. A tally starts at the span's newest impression with its
// label, and the walk ends when no older impression could make a cap that outlasts now.
// inSpan says whether an impression with some identities is one of the span's. If only has any, other labels may be counted short.
func (e *Evaluator) tally(h *logformat.History, s logformat.Span, now int64, inSpan func(carried, span identity.Set) bool, only ...policy.Cap) []*counter {
	e.begin(h, s, now, only)
	open, horizon := 0, int64(math.MaxInt64)
	for log, r := e.walk.Next(); r != nil; log, r = e.walk.Next() {
		at := r.At()
		if at < s.Oldest && (open == 0 || at < horizon) {
			break
		}
		for _, c := range e.labelsAt(r.Package(), at) {
			if c.round != e.round {
				c.countTie(e.round, at)
				if at < s.Oldest || !inSpan(log.Identities(r), s.Identities) {
					continue
				}
				c.start(e.round, at)
				e.started = append(e.started, c)
				if c.tally.Open() {
					open, horizon = open+1, min(horizon, c.windowStartAt(now))
				}
			} else if c.tally.Open() {
				c.tally.Count(at)
				if !c.tally.Open() {
					open--
				}
			}
		}
	}
	return e.started
}

func exactly(carried, span identity.Set) bool { return carried == span }

func (e *Evaluator) begin(h *logformat.History, s logformat.Span, now int64, only []policy.Cap) {
	e.round++
	e.started = e.started[:0]
	e.walk.Reset()
	e.logs = e.logs[:0]
	for key := range s.Identities.All() {
		if log := h.Logs[key]; log != nil {
			e.logs = append(e.logs, log)
		}
	}
	if slices.ContainsFunc(e.logs, (*logformat.Log).Summarized) {
		e.walkRecalled(e.logs, s, now, only)
		return
	}
	for _, log := range e.logs {
		e.walk.Add(log, s.Newest)
	}
}

func (c *counter) countTie(round int, at int64) {
	if c.tieRound != round || c.tieAt != at {
		c.tieRound, c.tieAt, c.ties = round, at, 0
	}
	c.ties++
}

func (c *counter) start(round int, at int64) {
	c.round, c.tally = round, c.rule.Tally(at)
	for n := 0; n < c.ties && c.tally.Open(); n++ {
		c.tally.Count(at)
	}
}

func (c *counter) windowStartAt(now int64) int64 {
	if c.windowAt != now {
		c.windowAt, c.windowStart = now, c.rule.WindowStart(now)
	}
	return c.windowStart
}
