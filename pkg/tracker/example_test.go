package tracker_test

import (
	"context"
	"fmt"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

func Example() {
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	// store.Open gives a Valkey instead.
	t := tracker.New(store.NewMemory(time.Now), exposure.Config{})
	ad := catalog.Ref{Seller: "https://seller-a.example/", ID: "pkg-42"}
	week := policy.Window{Interval: 7, Unit: policy.Days}
	check(t.PutPolicy(ctx, "campaign:42", policy.Policy{Window: week, Max: 2}))
	check(t.PutPackage(ctx, catalog.Package{Ref: ad, Labels: []policy.Label{"campaign:42"}}))

	user := identity.Key{0xab}
	report := func(when string) {
		capped, err := t.Caps.IsCapped(ctx, user, ad)
		check(err)
		fmt.Println(when, "capped:", capped)
	}
	for _, id := range []string{"imp-1", "imp-1", "imp-2"} {
		_, err := t.Record(ctx, event.Exposure{ID: id, At: time.Now().UnixMilli(), Package: ad, Identities: []identity.Key{user}})
		check(err)
		report("after " + id)
	}
	check(t.PutPolicy(ctx, "campaign:42", policy.Policy{Window: week, Max: 3}))
	report("with a maximum of 3")
	// Output:
	// after imp-1 capped: false
	// after imp-1 capped: false
	// after imp-2 capped: true
	// with a maximum of 3 capped: false
}
