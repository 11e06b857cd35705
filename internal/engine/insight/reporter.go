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
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// reporter holds one report while it is counted.
type reporter struct {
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

	rep := &reporter{snapshot: snapshot, label: scope.Label, period: days, terms: newTerms(snapshot, policies), now: r.logs.Now(), ledger: newLedger(scope.Rows)}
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
	referee := newReferee(rep.terms, rep.label, labels)
	var found []delivered
	return func(_ context.Context, batch *cohort.Batch) error {
		referee.use(batch.History)
		found = found[:0]
		// An impression is in the logs of all its identities, and is counted in its anchor's.
		for _, anchor := range batch.Anchors() {
			for i := range batch.History.Impressions(anchor) {
				if day, inPeriod := rep.period.day(i); inPeriod && logformat.Anchor(i.Identities) == anchor && labels.has(i, rep.label) {
					found = append(found, delivered{i.At, cell{day, i.Package}, referee.judge(i)})
				}
			}
		}

		rep.mu.Lock()
		defer rep.mu.Unlock()
		for _, e := range found {
			rep.ledger.add(e.cell, e.Delivery)
			if e.at < rep.terms[0].from {
				rep.ledger.overBefore += e.Over
			}
		}
		rep.addIdentities(batch, referee.present())
		return rep.ledger.checkSize()
	}
}

func (rep *reporter) addIdentities(batch *cohort.Batch, caps *capHistory) {
	for _, log := range batch.History.Logs {
		rep.ledger.unreadable = rep.ledger.unreadable || log.Unreadable
	}
	for key := range batch.Owned() {
		all, counted := 0, 0
		for i := range batch.History.Impressions(key) {
			all++
			if _, inPeriod := rep.period.day(i); inPeriod && caps.labels.has(i, rep.label) {
				counted++
			}
		}
		rep.ledger.addIdentity(counted)
		if all >= logformat.MaxImpressions {
			rep.ledger.fullLogs++
		}
		if caps.until(key, math.MaxInt64) > rep.now.Unix() {
			rep.ledger.capped++
		}
	}
}

func (rep *reporter) notes(reachesRetention bool, retention policy.Retention) []string {
	notes := []string{
		"Reach and frequency count identities, not people: a person with three identities counts three times.",
		"An impression is over-delivered if earlier ones had already capped one of its identities, under the policy of its time. " +
			"It is late if that cap had been in force for over five minutes, longer than a seller may keep an answer.",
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
