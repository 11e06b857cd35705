package tracker_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

// crowd is a tracker with a cap of 3, and strangers who all send the identity shared beside their own.
type crowd struct {
	*tracker.Tracker
	t     *testing.T
	store *store.Memory
	now   time.Time
	sent  int
}

// shared is the lowest key, and so the one that the index lists.
var shared = identity.Key{15: 1}

func stranger(n int) (key identity.Key) {
	binary.BigEndian.PutUint64(key[:], uint64(n+1))
	binary.LittleEndian.PutUint64(key[8:], uint64(n))
	return key
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{t: t, now: nows[0]}
	clock := func() time.Time { return c.now }
	c.store = store.NewMemory(clock)
	c.Tracker = tracker.New(c.store, exposure.Config{Now: clock})
	c.limit(3)
	c.change(catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: packages[0], Labels: labels[:1]}})
	return c
}

func (c *crowd) change(changes ...catalog.Change) {
	c.t.Helper()
	if err := c.Change(c.t.Context(), changes...); err != nil {
		c.t.Fatal(err)
	}
}

func (c *crowd) limit(most int) {
	c.change(catalog.Change{Kind: catalog.PutPolicy, Label: labels[0], Policy: policy.Policy{Window: policy.Window{Interval: 7, Unit: policy.Days}, Max: most}})
}

// serve gives the strangers from first up to end an impression each.
func (c *crowd) serve(first, end int) {
	var events []event.Exposure
	for n := first; n < end; n++ {
		c.sent++
		c.now = c.now.Add(time.Millisecond)
		events = append(events, event.Exposure{ID: fmt.Sprint(c.sent), At: c.now.UnixMilli(), Package: packages[0], Identities: []identity.Key{shared, stranger(n)}})
	}
	for batch := range slices.Chunk(events, 700) {
		must.Get(c.Record(c.t.Context(), batch...))
	}
}

func (c *crowd) expectCapped(when string, want int) {
	c.t.Helper()
	if got := len(must.Get(oracle.Stored(c.t.Context(), c.Caps))); got != want {
		c.t.Errorf("%s, %d identities are capped, and %d should be", when, got, want)
	}
}

func TestAnIdentityIsBlockedAtItsThousandAndFirstCompanion(t *testing.T) {
	c := newCrowd(t)
	c.serve(0, 1000)
	c.expectCapped("with 1,000 companions", 998+1)
	c.serve(1000, 1001)
	c.expectCapped("with 1,001", 0)
	if state := c.Catalog().Identity(shared); state.Block != catalog.Blocked || state.Cause != catalog.Shared {
		t.Errorf("the catalog says %+v", state)
	}
	c.serve(0, 1200)
	c.serve(0, 10)
	c.expectCapped("when ten have had three of their own", 10)
	c.limit(1)
	c.expectCapped("after a sweep, which must find them without the shared identity", 1200)
}

func TestAnUnblockedIdentityCountsFromThenOnAndIsNotBlockedAgain(t *testing.T) {
	c := newCrowd(t)
	c.serve(0, 1001)
	c.change(catalog.Change{Kind: catalog.Unblock, Identities: []identity.Key{shared}})
	c.serve(2000, 2002)
	c.expectCapped("two impressions after unblocking", 0)
	c.serve(2002, 3500)
	c.expectCapped("1,500 after it", 1498+1)
	c.change(catalog.Change{Kind: catalog.Block, Identities: []identity.Key{shared}})
	c.expectCapped("after an operator's block", 0)
}

func TestABlockFreesThoseWhomAFullLogNoLongerNames(t *testing.T) {
	c := newCrowd(t)
	c.change(catalog.Change{Kind: catalog.Unblock, Identities: []identity.Key{shared}})
	c.serve(0, 10)
	for range exposure.MaxImpressions / 100 {
		c.serve(10, 110)
	}
	c.expectCapped("before", 108+1)
	removal := must.Get(c.Logs.PlanRemoval(t.Context(), c.Catalog(), catalog.Change{Kind: catalog.Block, Identities: []identity.Key{shared}}))
	c.change(removal.Changes...)
	c.expectCapped("after", 100)
}
