package exposure

import (
	"math"
	"slices"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Evaluator applies one snapshot's rules to histories. The zero Evaluator
// needs Use. It is not safe for concurrent use.
type Evaluator struct {
	snapshot *catalog.Snapshot
	// packages and labels hold what has been looked up in the snapshot.
	packages map[catalog.Fingerprint]*timeline
	labels   map[policy.Label]*counter
	// recent stands before packages, and costs a third as much to ask.
	recent [4096]*timeline

	walk walk
	// round numbers the subjects, so that counters need no clearing between them.
	round   int
	started []*counter
	places  []int32
	found   []finding
}

// timeline is a package's eras, and for each the labels that have an active policy.
type timeline struct {
	pkg    catalog.Fingerprint
	eras   catalog.Eras
	labels [][]*counter
}

// counter is one label's state while one subject is evaluated.
type counter struct {
	label policy.Label
	rule  *policy.Rule
	// changedAt is the snapshot's ChangedAt.
	changedAt int64
	// round is the one in which tally was started, or in which the label got a slot in an identity's caps.
	round, slot int
	tally       policy.Tally
	// Before the tally starts, ties counts the impressions at tieAt: they are no
	// later than one of the subject's that has the same time and sorts before them.
	tieRound, ties int
	tieAt          int64
	// windowStart is the rule's, at the Unix second windowAt.
	windowAt, windowStart int64
}

// maxPackages bounds the look-ups that are kept, since logs can name any number of unregistered packages.
const maxPackages = 1 << 18

// Use makes the evaluator work under a snapshot. It keeps what it has looked up while that stays the same.
func (e *Evaluator) Use(snapshot *catalog.Snapshot) {
	if e.snapshot != snapshot || len(e.packages) > maxPackages {
		*e = Evaluator{snapshot: snapshot, packages: map[catalog.Fingerprint]*timeline{}, labels: map[policy.Label]*counter{}}
	}
}

// Evaluate finds the caps that a history calls for and that last beyond now.
// The history's Caps and Capped then return them. For a history from Reread it
// leaves out those that only repeat what an impression just before called for.
func (e *Evaluator) Evaluate(h *History, now time.Time) {
	var room slab[finding]
	found := make([][]finding, len(h.keys))
	for _, s := range h.allSubjects() {
		e.found = e.found[:0]
		for _, c := range e.tally(h, s, now.Unix(), exactly) {
			if until := c.tally.Until(); until > now.Unix() {
				e.found = append(e.found, finding{c, until})
			}
		}
		if len(e.found) > 0 && h.announced != nil {
			e.dropRepeats(h, s.set, now.Unix())
		}
		for _, place := range e.places {
			if found[place] == nil {
				found[place] = room.take(len(e.found))[:0]
			}
			found[place] = append(found[place], e.found...)
		}
	}
	h.caps = e.latest(found)
}

// latest reduces each identity's findings to one cap for each label.
func (e *Evaluator) latest(found [][]finding) [][]policy.Cap {
	var room slab[policy.Cap]
	all := make([][]policy.Cap, len(found))
	for place, findings := range found {
		e.round++
		caps := room.take(len(findings))[:0]
		for _, f := range findings {
			if f.round != e.round {
				f.round, f.slot, caps = e.round, len(caps), append(caps, policy.Cap{Label: f.label})
			}
			caps[f.slot].Until = max(caps[f.slot].Until, f.until)
		}
		all[place] = caps
	}
	return all
}

// finding is a cap on all of one subject's identities.
type finding struct {
	*counter
	until int64
}

// repeatSpan is how far back an impression makes a later one's cap a repeat,
// in milliseconds. It covers an ad break or a bot. A user who is served again
// later is capped again, in case the entry has gone missing.
const repeatSpan = 300_000

// dropRepeats takes out the findings that an earlier impression with at least
// the same identities has already made. That one's worker announces the cap, or
// leaves it to a still earlier one. An impression from before a label changed
// does not serve: its cap would wait for the sweep.
func (e *Evaluator) dropRepeats(h *History, set identity.Set, now int64) {
	before, since := int64(math.MaxInt64), int64(0)
	for _, place := range e.places {
		if int(place) < len(h.announced) {
			before = min(before, h.announced[place])
		}
	}
	for _, f := range e.found {
		since = max(since, f.changedAt+1)
	}
	if before > since {
		e.tally(h, subject{set, max(since, before-repeatSpan), before - 1}, now, identity.Set.Includes)
		e.found = slices.DeleteFunc(e.found, func(f finding) bool { return f.round == e.round && f.tally.Until() >= f.until })
	}
}

// CappedUntil returns the Unix second until which one impression capped its
// identities on a label, or zero if it did not. The history must have their
// logs, as one that was read for any of them does.
func (e *Evaluator) CappedUntil(h *History, i Impression, label policy.Label) int64 {
	for _, c := range e.tally(h, subject{i.Identities, i.At, i.At}, i.At/1000, exactly) {
		if c.label == label && c.tally.Until() > i.At/1000 {
			return c.tally.Until()
		}
	}
	return 0
}

// tally walks back through the logs of a subject's identities, once for all
// labels. A label's tally starts at the subject's newest impression with it, and
// the walk ends when no older impression could make a cap that outlasts now.
func (e *Evaluator) tally(h *History, s subject, now int64, belongs func(carried, subject identity.Set) bool) []*counter {
	e.begin(h, s.set, s.newest)
	open, horizon := 0, int64(math.MaxInt64)
	for log, r := e.walk.next(); r != nil; log, r = e.walk.next() {
		at := r.at()
		if at < s.oldest && (open == 0 || at < horizon) {
			break
		}
		for _, c := range e.labelsAt(r.pkg(), at) {
			if c.round != e.round {
				if c.countTie(e.round, at); at < s.oldest || !belongs(log.setOf(r), s.set) {
					continue
				}
				c.start(e.round, at, now)
				e.started = append(e.started, c)
				if c.tally.Open() {
					open, horizon = open+1, min(horizon, c.windowStart)
				}
			} else if c.tally.Open() {
				if c.tally.Count(at); !c.tally.Open() {
					open--
				}
			}
		}
	}
	return e.started
}

func exactly(carried, subject identity.Set) bool { return carried == subject }

func (e *Evaluator) begin(h *History, set identity.Set, upTo int64) {
	e.round++
	e.started, e.places, e.walk.heads = e.started[:0], e.places[:0], e.walk.heads[:0]
	for key := range set.All() {
		if place, ok := h.places[key]; ok {
			e.places = append(e.places, place)
			e.walk.add(&h.logs[place], upTo)
		}
	}
}

func (c *counter) countTie(round int, at int64) {
	if c.tieRound != round || c.tieAt != at {
		c.tieRound, c.tieAt, c.ties = round, at, 0
	}
	c.ties++
}

func (c *counter) start(round int, at, now int64) {
	c.round, c.tally = round, c.rule.Tally(at)
	for n := 0; n < c.ties && c.tally.Open(); n++ {
		c.tally.Count(at)
	}
	if c.windowAt != now {
		c.windowAt, c.windowStart = now, c.rule.WindowStart(now)
	}
}

// labelsAt returns the labels with an active policy that a package had at a time.
func (e *Evaluator) labelsAt(f catalog.Fingerprint, at int64) []*counter {
	t := e.recent[f%catalog.Fingerprint(len(e.recent))]
	if t == nil || t.pkg != f {
		t = e.timeline(f)
	}
	return t.labels[t.eras.Index(at)]
}

func (e *Evaluator) timeline(f catalog.Fingerprint) *timeline {
	t := e.packages[f]
	if t == nil {
		t = e.lookUp(f)
	}
	e.recent[f%catalog.Fingerprint(len(e.recent))] = t
	return t
}

func (e *Evaluator) lookUp(f catalog.Fingerprint) *timeline {
	t := &timeline{pkg: f, eras: e.snapshot.Eras(f)}
	t.labels = make([][]*counter, max(1, len(t.eras)))
	for i, era := range t.eras {
		for _, label := range era.Labels {
			if rule := e.snapshot.Rule(label); rule != nil {
				if e.labels[label] == nil {
					e.labels[label] = &counter{label: label, rule: rule, changedAt: e.snapshot.ChangedAt(label)}
				}
				t.labels[i] = append(t.labels[i], e.labels[label])
			}
		}
	}
	e.packages[f] = t
	return t
}

// Knows reports whether a package is registered, or was.
func (e *Evaluator) Knows(f catalog.Fingerprint) bool { return len(e.timeline(f).eras) > 0 }
