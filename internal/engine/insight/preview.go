package insight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

const maxPreviewLabels = 100

// Proposal is changes that have not been made.
type Proposal struct {
	// Changes put and delete policies and packages. The caller has checked them.
	Changes []catalog.Change
	// Exact reads everyone concerned, however long that takes.
	Exact bool
}

// previewer holds one preview's counts.
type previewer struct {
	logs          *logstore.Logs
	before, after *catalog.Snapshot
	now           time.Time
	// labels has the counts of each label that the changes touch.
	labels    map[policy.Label]*[2]sampleSum
	withdrawn map[catalog.Field]bool
	// perPerson says that one of them counts linked identities. strict has, for those that are strict, the most packages of an answer.
	perPerson bool
	strict    map[policy.Label]int

	mu          sync.Mutex
	everyone    sampleSum
	effects     [effectCount]sampleSum
	fewer, more sampleSum
}

// Preview works out what a proposal would do to the catalog in a snapshot.
func (r *Reader) Preview(ctx context.Context, snapshot *catalog.Snapshot, proposal Proposal, progress Progress) (api.Preview, error) {
	turn := r.samples
	if proposal.Exact {
		turn = r.walks
	}
	if err := turn.Acquire(ctx, 1); err != nil {
		return api.Preview{}, err
	}
	defer turn.Release(1)

	p, err := newPreviewer(r.logs, snapshot, proposal.Changes)
	if err != nil {
		return api.Preview{}, err
	}
	who := cohort.Labelled(r.logs, p.after, slices.Collect(maps.Keys(p.labels))...)
	read := sample{chance: 1}
	if proposal.Exact {
		err = r.walkAll(ctx, who, func(done, total int64) { read.Done = done; progress(done, total) }, p.newVisitor)
	} else {
		read, err = r.walkSample(ctx, who, p.newVisitor)
	}
	if err != nil {
		return api.Preview{}, err
	}
	return p.result(read), nil
}

func newPreviewer(logs *logstore.Logs, before *catalog.Snapshot, changes []catalog.Change) (*previewer, error) {
	now := logs.Now()
	changes = slices.Clone(changes)
	for i, c := range changes {
		if c.Kind.NamesIdentities() || c.Kind == catalog.Repair {
			return nil, &policy.FieldError{Field: "kind", Err: fmt.Errorf("only changes to policies and packages have a preview, not %s", c.Kind)}
		}
		// A package's past impressions keep the labels that it had.
		changes[i].At, changes[i].Revision = now.UnixMilli(), 0
	}
	p := &previewer{logs: logs, before: before, after: before.Apply(changes...), now: now, labels: map[policy.Label]*[2]sampleSum{}, withdrawn: map[catalog.Field]bool{}}
	for _, label := range p.after.Since(before.Revision()).Labels {
		p.labels[label] = new([2]sampleSum)
	}
	for _, c := range changes {
		if c.Kind == catalog.PutPackage || c.Kind == catalog.DeletePackage {
			pkg, registered := p.after.Package(c.Package.Ref)
			p.withdrawn[c.Package.Field()] = !registered || pkg.Status == policy.Paused
		}
	}
	p.noteCounted()
	return p, nil
}

// member is an identity, and how a request that carries it alone fares before and after.
type member struct {
	key    identity.Key
	caps   [2][]policy.Cap
	usages [2]map[policy.Label]*evaluate.Usage
}

func (p *previewer) newVisitor() cohort.Visitor {
	counters := [2]*counter{newCounter(p.before, p.now), newCounter(p.after, p.now)}
	judge := newJudge(p.before, p.after, p.withdrawn)
	return func(ctx context.Context, batch *cohort.Batch) error {
		// A sample takes or leaves all the identities of an anchor.
		users := map[identity.Key][]member{}
		for key, anchor := range batch.Owned() {
			users[anchor] = append(users[anchor], member{key: key})
		}
		if p.perPerson {
			if err := p.addLinked(ctx, batch, users); err != nil {
				return err
			}
		}
		for side, counter := range counters {
			caps := counter.Evaluate(batch.History, p.now)
			for _, members := range users {
				for i := range members {
					m := &members[i]
					m.usages[side] = counter.usages(batch.History, m.key)
					m.caps[side] = withCounted(caps.Of(m.key), m.usages[side])
				}
			}
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		capped := map[*sampleSum]int64{}
		for _, members := range users {
			p.addUser(judge, members, capped)
		}
		return nil
	}
}

// addUser counts one anchor's identities. counts is empty, and is left so.
func (p *previewer) addUser(judge *judge, members []member, counts map[*sampleSum]int64) {
	p.everyone.addUser(int64(len(members)))
	for _, m := range members {
		for e, has := range judge.effects(m.caps[0], m.caps[1]) {
			if has {
				counts[&p.effects[e]]++
			}
		}
		fewer, more := p.offers(m)
		if fewer {
			counts[&p.fewer]++
		}
		if more {
			counts[&p.more]++
		}
		for side, caps := range m.caps {
			for _, c := range caps {
				if sums, touched := p.labels[c.Label]; touched {
					counts[&sums[side]]++
				}
			}
		}
	}
	for sum, n := range counts {
		sum.addUser(n)
	}
	clear(counts)
}

func (p *previewer) result(read sample) api.Preview {
	estimate := func(s sampleSum) api.Estimate { return s.estimate(read.chance, p.everyone) }
	labels := []api.LabelPreview{}
	for label, sums := range p.labels {
		if sums[0].sum+sums[1].sum > 0 {
			labels = append(labels, api.LabelPreview{Label: label, Before: estimate(sums[0]), After: estimate(sums[1])})
		}
	}
	moved := func(l api.LabelPreview) int64 { return max(l.After.Value-l.Before.Value, l.Before.Value-l.After.Value) }
	slices.SortFunc(labels, func(a, b api.LabelPreview) int {
		return cmp.Or(cmp.Compare(moved(b), moved(a)), cmp.Compare(a.Label, b.Label))
	})
	return api.Preview{
		At: p.now.UTC().Truncate(time.Millisecond), Revision: p.before.Revision(), Exact: read.chance == 1, Sampled: read.chance, UsersRead: read.Done,
		Identities: estimate(p.everyone), Changed: estimate(p.effects[changed]),
		NewlyCapped: estimate(p.effects[newlyCapped]), Freed: estimate(p.effects[freed]),
		Longer: estimate(p.effects[longer]), Shorter: estimate(p.effects[shorter]),
		FewerOffers: estimate(p.fewer), MoreOffers: estimate(p.more), Strict: len(p.strict) > 0, PerPerson: p.perPerson,
		Labels: labels[:min(len(labels), maxPreviewLabels)], LabelsTouched: len(p.labels),
	}
}
