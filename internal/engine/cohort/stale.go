package cohort

import (
	"context"
	"maps"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Stale returns the identities whose cap state the changes after a revision may have made wrong, erasures aside.
func Stale(logs *logstore.Logs, caps *capstate.State, snapshot *catalog.Snapshot, after catalog.Revision) *Cohort {
	labels, packages := caps.Stale(snapshot, after)
	c := Labelled(logs, snapshot, labels...)
	c.altered = packages
	return c
}

// listAltered passes on the anchors of the altered impressions, and some more.
func (c *Cohort) listAltered(ctx context.Context, found func([]identity.Key)) error {
	if len(c.altered) == 0 {
		return nil
	}
	listing, err := c.logs.AnchorsSince(ctx, slices.Sorted(maps.Keys(c.altered)), slices.Min(slices.Collect(maps.Values(c.altered))))
	if err != nil {
		return err
	}
	return listing.Keys(ctx, found)
}

// reachAltered passes on the sets of identities whose caps may count one of an anchor's altered
// impressions: all that any of its identities has arrived in.
func (c *Cohort) reachAltered(history *logformat.History, anchor identity.Key, reach func(identity.Set)) {
	if len(c.altered) == 0 {
		return
	}
	var last identity.Set
	for i := range history.Logs[anchor].All() {
		if from, ok := c.altered[i.Package]; !ok || i.At < from || i.Identities == last {
			continue
		}
		last = i.Identities
		for key := range last.All() {
			for _, set := range history.Logs[key].Sets() {
				reach(set)
			}
		}
	}
}
