package cohort_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

const users = 4000

func key(user, kind int) identity.Key {
	sum := sha256.Sum256(fmt.Append(nil, user, kind))
	return identity.Key(sum[:identity.KeySize])
}

// audience has two identities for each user with the label, which arrive
// together and apart, and as many users without the label.
func audience(t *testing.T) *cohort.Cohort {
	t.Helper()
	inside, outside := catalog.Ref{Seller: "https://a.example/", ID: "in"}, catalog.Ref{Seller: "https://a.example/", ID: "out"}
	snapshot := new(catalog.Snapshot).Apply(catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: inside, Labels: []policy.Label{"c:1"}}})
	var impressions []logformat.Impression
	add := func(ref catalog.Ref, daysAgo int, keys ...identity.Key) {
		e := event.Exposure{ID: fmt.Sprint(len(impressions)), At: time.Now().AddDate(0, 0, -daysAgo).UnixMilli(), Package: ref, Identities: keys}
		impressions = append(impressions, logformat.ImpressionOf(&e))
	}
	for user := range users {
		add(inside, user%30, key(user, 0), key(user, 1))
		add(inside, 0, key(user, user%2))
		add(outside, 0, key(user, 0), key(user, 2))
	}
	logs := logstore.New(store.NewMemory(time.Now), logstore.Config{})
	if _, err := logs.Append(t.Context(), snapshot, impressions); err != nil {
		t.Fatal(err)
	}
	return cohort.Labelled(logs, snapshot, "c:1")
}

type counts struct {
	mu             sync.Mutex
	visited, owned map[identity.Key]int
}

func newCounts() *counts {
	return &counts{visited: map[identity.Key]int{}, owned: map[identity.Key]int{}}
}

func (c *counts) visitor() cohort.Visitor {
	return func(_ context.Context, b *cohort.Batch) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, k := range b.Identities {
			c.visited[k]++
		}
		for k := range b.Owned() {
			c.owned[k]++
		}
		return nil
	}
}

func TestAWalkInPagesThatIsCutOffAndResumedOwnsEachIdentityOnce(t *testing.T) {
	who, seen, errCut := audience(t), newCounts(), errors.New("cut off")
	var position cohort.Position
	for cuts := 0; ; cuts++ {
		from := position
		err := who.Walk(t.Context(), cohort.Options{From: from, Visitors: 2, BatchSize: 70, PageSize: 900, Advanced: func(_ context.Context, p cohort.Position) error {
			if position = p; p.Total < users || p.Total > 2*users {
				t.Errorf("the total is put at %d", p.Total)
			}
			if p.Done-from.Done > 2000 {
				return errCut
			}
			return nil
		}}, seen.visitor)
		if err == nil && cuts > 0 {
			break
		}
		if !errors.Is(err, errCut) {
			t.Fatalf("after %d cuts: %v", cuts, err)
		}
	}
	for user := range users {
		for kind := range 2 {
			if k := key(user, kind); seen.visited[k] == 0 || seen.owned[k] != 1 {
				t.Fatalf("an identity was visited %d times and owned %d times", seen.visited[k], seen.owned[k])
			}
		}
	}
	if len(seen.visited) != 2*users || position.Done != position.Total {
		t.Errorf("visited %d identities, and ended at %+v", len(seen.visited), position)
	}
}

func TestASampleOwnsItsShareOfTheIdentities(t *testing.T) {
	who := audience(t)
	for _, fraction := range []float64{cohort.CheapSample, 0.25} {
		seen := newCounts()
		if err := who.Sample(fraction).Walk(t.Context(), cohort.Options{}, seen.visitor); err != nil {
			t.Fatal(err)
		}
		if want := fraction * users; math.Abs(float64(len(seen.owned))/2-want) > 3*math.Sqrt(want) {
			t.Errorf("a sample of %.3f has %d identities", fraction, len(seen.owned))
		}
	}
}
