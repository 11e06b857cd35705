package insight

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// maxLinked is how many linked identities have their own caps worked out. A
// user has a few; an identity that a whole site shares has thousands.
const maxLinked = 32

// Question names a user.
type Question struct {
	// Identities has an element for each identity as it was given. An address or a World ID has several keys.
	Identities [][]identity.Key
	// Limit is the most impressions to list. All of them are counted.
	Limit int
	// View, from Snapshot.Within, limits the answer to its labels and their impressions. Nil shows all.
	View *catalog.Snapshot
}

// inspector holds what one inspection has read.
type inspector struct {
	api.Inspection
	snapshot *catalog.Snapshot
	history  *logformat.History
	counter  *counter
	caps     evaluate.Caps
	usages   map[policy.Label]*evaluate.Usage
	labels   labeller
	limited  bool

	asked, linked []identity.Key
	numbers       map[identity.Key]api.Number
	// person is asked and all of their links, of which linked has only the first.
	person []identity.Key
	// byLabel is the asked identities' impressions, newest first, and ofLinks the others that their links have.
	byLabel, ofLinks map[policy.Label][]logformat.Impression
	// timeline is those, and the linked identities' that count, with the labels that each counts toward.
	timeline     map[logformat.Fact]*point
	unregistered int
}

type point struct {
	logformat.Impression
	counts []policy.Label
}

// Inspect explains a user's caps under a snapshot.
func (r *Reader) Inspect(ctx context.Context, snapshot *catalog.Snapshot, q Question) (api.Inspection, error) {
	in := &inspector{
		Inspection: api.Inspection{Revision: snapshot.Revision(), Labels: []api.Standing{}, Notes: []string{}},
		snapshot:   snapshot, labels: newLabeller(cmp.Or(q.View, snapshot)), limited: q.View != nil,
		numbers: map[identity.Key]api.Number{}, byLabel: map[policy.Label][]logformat.Impression{}, ofLinks: map[policy.Label][]logformat.Impression{},
		timeline: map[logformat.Fact]*point{},
	}
	for n, keys := range q.Identities {
		for _, key := range keys {
			if in.numbers[key] == 0 {
				number := in.number(key)
				in.Identities[number-1].Asked, in.asked = n+1, append(in.asked, key)
			}
		}
	}
	var err error
	if in.history, err = r.logs.Read(ctx, snapshot, in.asked); err != nil {
		return api.Inspection{}, err
	}
	in.gather()
	in.gatherLinked()
	if err := r.logs.Extend(ctx, snapshot, in.history, in.linked); err != nil {
		return api.Inspection{}, err
	}
	stored, err := r.caps.Read(ctx, in.asked)
	if err != nil {
		return api.Inspection{}, err
	}

	in.At = r.logs.Now().UTC().Truncate(time.Millisecond)
	resumed := in.withPausedResumed()
	in.counter = newCounter(resumed, in.At)
	in.caps, in.usages = in.counter.Evaluate(in.history, in.At), in.counter.usages(in.history, in.asked...)
	wrong := in.compareStored(stored)
	for _, label := range slices.Sorted(maps.Keys(in.byLabel)) {
		s := in.standing(label, resumed.Rule(label))
		s.StoredAgrees = len(wrong) == 0 || !wrong[catalog.Field(label)] && !slices.ContainsFunc(snapshot.Fields(label), func(f catalog.Field) bool { return wrong[f] })
		in.Labels = append(in.Labels, s)
	}
	order := []api.State{api.Capped, api.CoolingDown, api.Free, api.Paused, api.NoPolicy}
	slices.SortStableFunc(in.Labels, func(a, b api.Standing) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	in.limitStored()
	in.listImpressions(q.Limit)
	in.describeIdentities()
	in.addNotes(r.logs.Retention())
	return in.Inspection, nil
}

// number returns an identity's number, and lists the identity if it is new.
func (in *inspector) number(key identity.Key) api.Number {
	if in.numbers[key] == 0 {
		in.numbers[key] = api.Number(len(in.Identities) + 1)
		in.Identities = append(in.Identities, api.Identity{Number: in.numbers[key], Key: key})
	}
	return in.numbers[key]
}

func (in *inspector) point(i logformat.Impression) *point {
	m := i.Fact()
	if in.timeline[m] == nil {
		in.timeline[m] = &point{i, []policy.Label{}}
	}
	return in.timeline[m]
}

// gather sorts the asked identities' impressions by label, and finds the identities that are linked to them.
func (in *inspector) gather() {
	for i := range in.history.Impressions(in.asked...) {
		if in.hides(i) {
			continue
		}
		in.point(i)
		for _, label := range in.labels.of(i) {
			in.byLabel[label] = append(in.byLabel[label], i)
		}
		if _, known := in.snapshot.Lookup(i.Package); !known {
			in.unregistered++
		}
		for key := range i.Identities.All() {
			if in.numbers[key] == 0 && len(in.linked) < maxLinked {
				in.number(key)
				in.linked = append(in.linked, key)
			}
		}
	}
}

// gatherLinked sorts by label the impressions that carry a linked identity and no asked one.
func (in *inspector) gatherLinked() {
	in.person = in.history.Person(in.asked...)
	var all []logformat.Impression
	for _, key := range in.person[len(in.asked):] {
		for i := range in.history.Impressions(key) {
			if !slices.ContainsFunc(in.asked, i.Identities.Has) {
				all = append(all, i)
			}
		}
	}
	for _, i := range distinct(all) {
		for _, label := range in.labels.of(i) {
			in.ofLinks[label] = append(in.ofLinks[label], i)
			if p, _ := in.snapshot.Policy(label); p.Per == policy.Individuals && in.byLabel[label] == nil {
				in.byLabel[label] = []logformat.Impression{}
			}
		}
	}
}

// withPausedResumed returns the catalog with the user's paused policies in
// force. Labels do not affect each other, so one evaluation under it gives
// both the real caps and those that resuming would bring.
func (in *inspector) withPausedResumed() *catalog.Snapshot {
	var changes []catalog.Change
	for label := range in.byLabel {
		if p, ok := in.snapshot.Policy(label); ok && p.Status == policy.Paused {
			p.Status = policy.Active
			changes = append(changes, catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: p})
		}
	}
	return in.snapshot.Apply(changes...)
}

func (in *inspector) listImpressions(limit int) {
	points := slices.SortedFunc(maps.Values(in.timeline), func(a, b *point) int { return newestFirst(a.Impression, b.Impression) })
	in.ImpressionsTotal, in.Impressions = len(points), []api.Impression{}
	for _, p := range points[:min(limit, len(points))] {
		in.Impressions = append(in.Impressions, in.describe(*p))
	}
	reused := in.reused()
	for _, i := range reused[:min(limit, len(reused))] {
		in.Reused = append(in.Reused, in.describe(point{i, []policy.Label{}}))
	}
}

func (in *inspector) describe(p point) api.Impression {
	shown := api.Impression{At: millisecondOf(p.At), Labels: append([]policy.Label{}, in.labels.of(p.Impression)...), Counts: p.counts}
	if ref, known := in.snapshot.Lookup(p.Package); known {
		shown.Ref = &ref
	}
	for key := range p.Identities.All() {
		shown.Identities = append(shown.Identities, in.number(key))
	}
	slices.Sort(shown.Identities)
	return shown
}

func (in *inspector) describeIdentities() {
	for n := range in.Identities {
		id := &in.Identities[n]
		id.Impressions = in.countShown(id.Key)
		state := in.snapshot.Identity(id.Key)
		if state.ErasedUpTo > 0 {
			id.ErasedAt = millisecondOf(state.ErasedUpTo)
		}
		if state.Block == catalog.Blocked {
			id.BlockedAt = millisecondOf(state.BlockChangedAt)
		}
	}
}
