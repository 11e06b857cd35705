package capstate_test

import (
	"context"
	"errors"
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

func TestByLabelAPackageIsCappedOnTheLabelsThatItHasNow(t *testing.T) {
	put := func(n int, labels ...policy.Label) catalog.Change {
		return catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref(n), Labels: labels}}
	}
	now, user := time.Unix(1_800_000_000, 0), identity.Key{1}
	first := new(catalog.Snapshot).Apply(put(0, "c:1", "a:1"), put(1, "c:2"))
	snapshot := first
	caps := capstate.NewIn(store.NewMemory(func() time.Time { return now }), capstate.Labels, func() *catalog.Snapshot { return snapshot })
	expect := func(caps *capstate.State, want ...bool) {
		t.Helper()
		got, err := caps.AnyCapped(t.Context(), []identity.Key{{9}, user}, []catalog.Ref{ref(0), ref(1), ref(2)})
		each, eachErr := caps.IsCappedBatch(t.Context(), []capstate.Query{{Identity: user, Package: ref(0)}, {Identity: user, Package: ref(1)}, {Identity: user, Package: ref(2)}})
		if err != nil || eachErr != nil || !slices.Equal(got, want) || !slices.Equal(each, want) {
			t.Errorf("got %v, %v and %v, %v; want %v", got, err, each, eachErr, want)
		}
	}
	check(t, caps.RecordLabelCap(t.Context(), user, []policy.Label{"a:1", "a:1"}, now.Add(time.Minute)))
	check(t, caps.RecordLabelCap(t.Context(), user, []policy.Label{"c:2"}, now.Add(time.Hour)))
	expect(caps, true, true, false)
	snapshot = snapshot.Apply(put(0, "c:1"), put(2, "a:1"))
	expect(caps, false, true, true)
	expect(caps.Under(first), true, true, false)
	now = now.Add(time.Minute)
	expect(caps, false, true, false)
	check(t, caps.DeleteLabelCap(t.Context(), user, []policy.Label{"c:2"}))
	expect(caps, false, false, false)
}

func TestACapForTheOtherLayoutIsRefused(t *testing.T) {
	memory, later := store.NewMemory(time.Now), time.Now().Add(time.Hour)
	onPackage := capstate.NewIn(memory, capstate.Labels, nil).RecordCap(t.Context(), identity.Key{1}, []catalog.Ref{ref(1)}, later)
	onLabel := capstate.New(memory).RecordLabelCap(t.Context(), identity.Key{1}, []policy.Label{"c:1"}, later)
	if !errors.Is(onPackage, capstate.ErrLayout) || !errors.Is(onLabel, capstate.ErrLayout) {
		t.Errorf("got %v and %v", onPackage, onLabel)
	}
}

func ExampleNewIn() {
	ctx := context.Background()
	user, ad := identity.Key{0xab}, catalog.Ref{Seller: "https://seller-a.example/", ID: "pkg-42"}
	snapshot := new(catalog.Snapshot).Apply(catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ad, Labels: []policy.Label{"advertiser:7"}}})
	caps := capstate.NewIn(store.NewMemory(time.Now), capstate.Labels, func() *catalog.Snapshot { return snapshot })

	if err := caps.RecordLabelCap(ctx, user, []policy.Label{"advertiser:7"}, time.Now().Add(time.Hour)); err != nil {
		panic(err)
	}
	fmt.Println(caps.IsCapped(ctx, user, ad))
	// Output: true <nil>
}
