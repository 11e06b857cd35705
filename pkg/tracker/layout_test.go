package tracker_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

// visitCounter counts the identities whose cap state is read.
type visitCounter struct {
	store.Store
	visited int
}

func (c *visitCounter) Members(ctx context.Context, names []string) ([][]store.Member, error) {
	c.visited += len(names)
	return c.Store.Members(ctx, names)
}

func TestByLabelAPackagesChangeVisitsOnlyWhomItsImpressionsConcern(t *testing.T) {
	s, ctx := &visitCounter{Store: store.NewMemory(time.Now)}, t.Context()
	put := func(ref catalog.Ref, labels ...policy.Label) catalog.Change {
		return catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref, Labels: labels}}
	}
	twice := policy.Policy{Max: 2, Window: policy.Window{Interval: 30, Unit: policy.Days}}
	tr := tracker.NewIn(s, capstate.Labels, exposure.Config{}, catalog.Change{Kind: catalog.PutPolicy, Label: labels[0], Policy: twice}, put(packages[0], labels[0]))
	at := time.Now().AddDate(0, 0, -9).UnixMilli()
	events := []event.Exposure{
		{ID: "unregistered", At: at - 1, Package: packages[1], Identities: users[:1]},
		{ID: "linked", At: at, Package: packages[0], Identities: users[:2]},
	}
	for n := range byte(100) {
		events = append(events, event.Exposure{ID: fmt.Sprint(n), At: at, Package: packages[0], Identities: []identity.Key{{9, n}}})
	}
	must.Get(tr.Record(ctx, events...))
	for _, step := range []struct {
		name    string
		change  catalog.Change
		visited int
	}{
		{"adding a package without impressions", put(packages[2], labels[0]), 0},
		{"registering one that has had an impression", put(packages[1], labels[0]), 2},
		{"moving one", put(packages[0], labels[1]), 0},
		{"deleting one", catalog.Change{Kind: catalog.DeletePackage, Package: catalog.Package{Ref: packages[1]}}, 0},
	} {
		s.visited = 0
		if err := tr.Change(ctx, step.change); err != nil || s.visited != step.visited {
			t.Errorf("%s visited %d identities, want %d: %v", step.name, s.visited, step.visited, err)
		}
	}
	if !must.Get(tr.Caps.IsCapped(ctx, users[1], packages[2])) || must.Get(tr.Caps.IsCapped(ctx, users[1], packages[0])) {
		t.Error("the linked identity's cap does not follow the label")
	}
}
