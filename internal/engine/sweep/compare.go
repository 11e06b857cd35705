package sweep

import (
	"context"
	"time"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
)

// comparer holds cap state against the rule, for one goroutine.
type comparer struct {
	revision  catalog.Revision
	caps      *capstate.State
	now       func() time.Time
	evaluator evaluate.Evaluator
	planner   capstate.Planner
}

func newComparer(snapshot *catalog.Snapshot, caps *capstate.State, now func() time.Time) *comparer {
	c := &comparer{revision: snapshot.Revision(), caps: caps, now: now}
	c.evaluator.Use(snapshot)
	c.planner.Use(snapshot)
	return c
}

// compare returns the events that would make a batch's cap state equal the
// rule. Any lowering is a delete, because only the writer can lower an entry
// without racing a fire.
func (c *comparer) compare(ctx context.Context, batch *cohort.Batch) (events []event.Cap, total capstate.Difference, err error) {
	now := c.now()
	caps := c.evaluator.Evaluate(batch.History, now)
	differences, err := c.caps.Compare(ctx, &c.planner, batch.Identities, caps.Of, now)
	for i, d := range differences {
		key := batch.Identities[i]
		if d.Long > 0 && !batch.History.Decides(key) {
			d.Long = 0 // A log that cannot be read is no reason to free anyone.
		}
		if d.Long > 0 {
			events = append(events, event.Cap{Type: event.Delete, Identity: key, Revision: c.revision})
		} else if d.Short > 0 {
			events = append(events, event.Cap{Type: event.Extend, Identity: key, Revision: c.revision, Caps: caps.Of(key), RestsOn: caps.RestsOn(key)})
		}
		total.Short, total.Long = total.Short+d.Short, total.Long+d.Long
	}
	return events, total, err
}
