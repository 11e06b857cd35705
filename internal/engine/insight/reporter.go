package insight

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// reporter holds one report while it is counted.
type reporter struct {
	logs     *logstore.Logs
	snapshot *catalog.Snapshot
	label    policy.Label
	period   period
	terms    terms
	now      time.Time

	mu     sync.Mutex
	ledger *ledger
}

// Report reads every impression of a label. policies holds the changes that put
// or deleted its policy, oldest first; without any, the present one always held.
func (r *Reader) Report(ctx context.Context, snapshot *catalog.Snapshot, scope api.Scope, policies []catalog.Change, progress Progress) (api.Report, error) {
	p, hasPolicy := snapshot.Policy(scope.Label)
	days, err := newPeriod(scope, p.TimeZone)
	if err != nil {
		return api.Report{}, err
	}
	if err := r.walks.Acquire(ctx, 1); err != nil {
		return api.Report{}, err
	}
	defer r.walks.Release(1)

	rep := &reporter{logs: r.logs, snapshot: snapshot, label: scope.Label, period: days, terms: newTerms(snapshot, policies), now: r.logs.Now(), ledger: newLedger(scope.Rows)}
	who, labels := cohort.Labelled(r.logs, snapshot, scope.Label), newLabeller(snapshot)
	err = r.distinctContextOnly(ctx, who.Packages(), func(i logformat.Impression) {
		if day, inPeriod := days.day(i); inPeriod && labels.has(i, scope.Label) {
			rep.ledger.add(cell{day, i.Package}, api.Delivery{Impressions: 1, ContextOnly: 1})
		}
	}, progress)
	if err == nil {
		err = r.walkAll(ctx, who, progress, rep.newVisitor)
	}
	if err := cmp.Or(err, rep.ledger.checkSize()); err != nil {
		return api.Report{}, err
	}

	oldest := dateOf(rep.now.Add(-time.Duration(r.logs.Retention())).UnixMilli(), days.zone)
	report := api.Report{
		Label: scope.Label, At: rep.now.UTC().Truncate(time.Millisecond), Revision: snapshot.Revision(), TimeZone: days.zone.String(),
		From: *cmp.Or(scope.From, new(min(oldest, days.to))), To: *cmp.Or(scope.To, new(max(dateOf(rep.now.UnixMilli(), days.zone), days.from))),
	}
	if hasPolicy {
		report.Policy = &p
	}
	rep.ledger.fill(&report, snapshot)
	report.Notes = rep.notes(report.From <= oldest, r.logs.Retention())
	return report, nil
}

// delivered is one impression's part of a report.
type delivered struct {
	at int64
	cell
	api.Delivery
}

func (rep *reporter) newVisitor() cohort.Visitor {
	labels := newLabeller(rep.snapshot)
	links := newLinks(rep.label, labels)
	referee := newReferee(rep.terms, links, rep.logs.ReplayWindow())
	var found []delivered
	return func(ctx context.Context, batch *cohort.Batch) error {
		links.use(batch.History)
		referee.use(batch.History)
		found = found[:0]
		var people []*profile
		// An impression is in the logs of all its identities, and is counted in its anchor's.
		for _, anchor := range batch.Anchors() {
			for _, i := range links.of(anchor).shown {
				if day, inPeriod := rep.period.day(i); inPeriod && logformat.Anchor(i.Identities) == anchor {
					found = append(found, delivered{i.At, cell{day, i.Package}, referee.judge(i)})
					people = links.meet(people, i)
				}
			}
		}
		frequencies, err := rep.frequencies(ctx, batch, links, people)
		if err != nil {
			return err
		}

		rep.mu.Lock()
		defer rep.mu.Unlock()
		for _, e := range found {
			rep.ledger.add(e.cell, e.Delivery)
			rep.ledger.overLinked = rep.ledger.overLinked || e.OverPeople > e.Over
			if e.at < rep.terms[0].from {
				rep.ledger.overBefore += e.OverPeople
			}
		}
		for _, n := range frequencies {
			rep.ledger.people.add(n)
		}
		rep.addIdentities(batch, links, referee.present())
		return rep.ledger.checkSize()
	}
}

func (rep *reporter) addIdentities(batch *cohort.Batch, links *links, caps *capHistory) {
	for _, log := range batch.History.Logs {
		rep.ledger.unreadable = rep.ledger.unreadable || log.Unreadable
	}
	for key := range batch.Owned() {
		own, counted := links.of(key), 0
		for _, i := range own.shown {
			if _, inPeriod := rep.period.day(i); inPeriod {
				counted++
			}
		}
		rep.ledger.identities.add(counted)
		if own.logged >= logformat.MaxImpressions {
			rep.ledger.fullLogs++
		}
		if caps.until(key, math.MaxInt64) > rep.now.Unix() {
			rep.ledger.capped++
		}
	}
}

func (rep *reporter) notes(reachesRetention bool, retention policy.Retention) []string {
	notes := []string{
		"Identities are linked if one impression has carried both, on any package. Each identity joins the best-linked among itself " +
			"and its links, and those that join the same one are a person.",
		"An impression is over-delivered for identities if one of its own was capped, and for people if they and their links together " +
			"had none left, under the policy of its time.",
		"Only late impressions are a seller's fault: it would have been told no even if it asked five minutes, or a play window, before the token's first impression.",
	}
	if rule := rep.snapshot.Rule(rep.label); rule != nil && rule.Policy().Per != policy.Individuals && rep.ledger.overLinked {
		notes = append(notes, "The policy counts each identity by itself, and so allows over-delivery for people. With per: individuals it counts linked identities together.")
	}
	if n := rep.ledger.overBefore; n > 0 {
		notes = append(notes, fmt.Sprintf("No seller is to blame for %d of the over-delivered impressions: they are from before %s, and are measured against the policy that began then.",
			n, Clock(millisecondOf(rep.terms[0].from), rep.period.zone.String())))
	}
	if rep.snapshot.Rule(rep.label) == nil {
		notes = append(notes, "The label has no active policy now, so it caps nobody.")
	}
	if reachesRetention {
		notes = append(notes, fmt.Sprintf("Impressions are remembered for %s.", retention))
	}
	if n := rep.ledger.fullLogs; n > 0 {
		notes = append(notes, fmt.Sprintf("Identities with a full log, whose older impressions are missing here: %d.", n))
	}
	if rep.ledger.unreadable {
		notes = append(notes, "Some logs cannot be read, and their impressions are missing here.")
	}
	return notes
}
