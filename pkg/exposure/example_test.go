package exposure_test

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
)

// Three impressions count once each, though they carry different identities.
func Example() {
	ctx, now := context.Background(), time.Now()
	ad := catalog.Ref{Seller: "https://seller-a.example/", ID: "pkg-42"}
	snapshot := new(catalog.Snapshot).Apply(
		catalog.Change{Kind: catalog.PutPolicy, Label: "campaign:42", Policy: policy.Policy{Window: policy.Window{Interval: 7, Unit: policy.Days}, Max: 3}},
		catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ad, Labels: []policy.Label{"campaign:42"}}})

	rampID, id5 := identity.Key{0xaa}, identity.Key{0xbb}
	var impressions []exposure.Impression
	for n, keys := range [][]identity.Key{{rampID}, {id5}, {rampID, id5}} {
		impressions = append(impressions, exposure.ImpressionOf(&event.Exposure{ID: fmt.Sprint("imp-", n), At: now.UnixMilli(), Package: ad, Identities: keys}))
	}
	logs := exposure.NewLogs(store.NewMemory(time.Now), exposure.Config{})
	if _, err := logs.Append(ctx, snapshot, impressions); err != nil {
		panic(err)
	}

	history, err := logs.Read(ctx, snapshot, []identity.Key{id5})
	if err != nil {
		panic(err)
	}
	var evaluator exposure.Evaluator
	evaluator.Use(snapshot)
	caps := evaluator.Evaluate(history, now)
	fmt.Println("capped on", caps.Of(id5)[0].Label)
	// Output: capped on campaign:42
}
