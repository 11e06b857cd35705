package capstate_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

func ref(n int) catalog.Ref {
	return catalog.Ref{Seller: "https://a.example/", ID: catalog.PackageID(fmt.Sprint("pkg-", n))}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecordCapOverwritesAndTheEntryIsGoneWhenItExpires(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	caps, user := capstate.New(store.NewMemory(func() time.Time { return now })), identity.Key{1}
	check(t, caps.RecordCap(t.Context(), user, []catalog.Ref{ref(1), ref(2), ref(2)}, now.Add(time.Hour)))
	check(t, caps.RecordCap(t.Context(), user, []catalog.Ref{ref(1)}, now.Add(time.Minute-time.Millisecond)))
	queries := []capstate.Query{{Identity: user, Package: ref(1)}, {Identity: user, Package: ref(2)}, {Identity: identity.Key{2}, Package: ref(2)}}
	for _, step := range []struct {
		wait time.Duration
		want []bool
	}{{59 * time.Second, []bool{true, true, false}}, {time.Second, []bool{false, true, false}}} {
		now = now.Add(step.wait)
		if got, err := caps.IsCappedBatch(t.Context(), queries); err != nil || !slices.Equal(got, step.want) {
			t.Errorf("got %v, %v; want %v", got, err, step.want)
		}
	}
}

func TestAnyIdentityCapsTheUserAmongFewOrManyCandidates(t *testing.T) {
	caps, later := capstate.New(store.NewMemory(time.Now)), time.Now().Add(time.Hour)
	check(t, caps.RecordCapBatch(t.Context(), []capstate.Record{
		{Identity: identity.Key{1}, Packages: []catalog.Ref{ref(0)}, ExpireAt: later},
		{Identity: identity.Key{2}, Packages: []catalog.Ref{ref(2)}, ExpireAt: later},
		{Identity: identity.Key{9}, Packages: []catalog.Ref{ref(1)}, ExpireAt: later},
	}))
	for _, n := range []int{3, 100} {
		candidates, want := make([]catalog.Ref, n), make([]bool, n)
		for i := range candidates {
			candidates[i], want[i] = ref(i), i == 0 || i == 2
		}
		if got, err := caps.AnyCapped(t.Context(), []identity.Key{{1}, {2}, {3}}, candidates); err != nil || !slices.Equal(got, want) {
			t.Errorf("among %d: %v, %v", n, got, err)
		}
	}
}

func TestShortCapNeverCutsALongerOne(t *testing.T) {
	labelled := func(n int, status policy.Status, labels ...policy.Label) catalog.Change {
		return catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref(n), Labels: labels, Status: status}}
	}
	var planner capstate.Planner
	planner.Use(new(catalog.Snapshot).Apply(labelled(1, policy.Active, "c:long", "c:short"), labelled(2, policy.Active, "c:short"), labelled(3, policy.Paused, "c:long")))
	plan := planner.Plan([]policy.Cap{{Label: "c:short", Until: 10}, {Label: "c:long", Until: 99}, {Label: "c:unknown", Until: 50}})
	if got := fmt.Sprint(slices.Collect(plan.Entries())); got != "[{https://a.example/:pkg-1 99} {https://a.example/:pkg-3 99} {https://a.example/:pkg-2 10}]" {
		t.Fatalf("the plan is %s", got)
	}
	stored := []capstate.Entry{{Field: ref(1).Field(), ExpireAt: 98}, {Field: ref(2).Field(), ExpireAt: 11}, {Field: ref(3).Field(), ExpireAt: 99}, {Field: ref(4).Field(), ExpireAt: 99}}
	want := []capstate.Mismatch{{Field: ref(1).Field(), Stored: 98, Planned: 99}, {Field: ref(2).Field(), Stored: 11, Planned: 10}}
	if got := slices.Collect(plan.Compare(stored, time.Unix(5, 0))); !slices.Equal(got, want) {
		t.Errorf("the difference is %+v", got)
	}
}

func ExampleState() {
	ctx := context.Background()
	caps := capstate.New(store.NewMemory(time.Now))
	user, ad := identity.Key{0xab}, catalog.Ref{Seller: "https://seller-a.example/", ID: "pkg-42"}

	if err := caps.RecordCap(ctx, user, []catalog.Ref{ad}, time.Now().Add(time.Hour)); err != nil {
		panic(err)
	}
	fmt.Println(caps.IsCapped(ctx, user, ad))
	if err := caps.DeleteCap(ctx, user, []catalog.Ref{ad}); err != nil {
		panic(err)
	}
	fmt.Println(caps.IsCapped(ctx, user, ad))
	// Output:
	// true <nil>
	// false <nil>
}
