//go:build integration

package faults

import (
	"context"
	"fmt"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// market is a seller with its own policies and its own users. A sweep mends all
// of a user's entries, and would hide what a fault had done to them. So changes
// go to one market at a time, and during a fault never to the first.
type market int

const markets = 4

// served is the packages that get impressions.
var served = []catalog.PackageID{"a", "b", "c"}

func (m market) ref(id catalog.PackageID) catalog.Ref {
	return catalog.Ref{Seller: seller.URL(fmt.Sprintf("https://seller-%d.example/", m)), ID: id}
}

// catalog returns a version of the market's catalog. Against the one before, each
// version creates, lengthens, shortens and deletes entries. Two of its policies
// are exact to the second, so an expiry tells which impression it rests on.
func (m market) catalog(version int) api.File {
	label := func(kind string) policy.Label { return policy.Label(fmt.Sprintf("%s:%d", kind, m)) }
	first, second, advertiser, cooldown := label("first"), label("second"), label("advertiser"), label("cooldown")
	odd := version % 2
	return api.File{
		Version: api.FileVersion,
		Policies: []api.Policy{
			{Label: first, Policy: policy.Policy{Max: 2 + odd, Window: policy.Window{Interval: 7200, Unit: policy.Seconds}}},
			{Label: second, Policy: policy.Policy{Max: 3 - odd, Window: policy.Window{Interval: 2, Unit: policy.Days}}},
			{Label: advertiser, Policy: policy.Policy{Max: 4, Window: policy.Window{Interval: 90, Unit: policy.Minutes}}},
			{Label: cooldown, Policy: policy.Policy{Suppress: policy.Window{Interval: 60 - version, Unit: policy.Minutes}}},
		},
		Packages: []catalog.Package{
			{Ref: m.ref("a"), Labels: []policy.Label{first, advertiser}},
			{Ref: m.ref("b"), Labels: []policy.Label{second, advertiser}},
			{Ref: m.ref("c"), Labels: []policy.Label{cooldown}},
			{Ref: m.ref("moving"), Labels: []policy.Label{[]policy.Label{first, second}[odd]}},
		},
	}
}

// change gives the next market in turn a new version of its catalog.
func (r *rig) change() {
	r.t.Helper()
	r.changeMarket(market(1 + r.turn%(markets-1)))
	r.turn++
}

func (r *rig) changeMarket(m market) {
	r.t.Helper()
	r.versions[m]++
	r.apply(m.catalog(r.versions[m]))
}

func (r *rig) apply(file api.File) {
	r.t.Helper()
	client := r.admin()
	r.await("the management API to take a change", func(ctx context.Context) error {
		_, err := client.Apply(ctx, file, adminclient.ApplyOptions{})
		return err
	})
}
