package dev

import (
	"context"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// The example catalog's packages. They are those of the scenarios in AdCP's
// impression tracker reference.
var (
	Package42 = catalog.Ref{Seller: "https://seller-a.example/", ID: "pkg-42"}
	PackageA  = catalog.Ref{Seller: "https://seller-a.example/", ID: "pkg-A"}
	PackageB  = catalog.Ref{Seller: "https://seller-b.example/", ID: "pkg-B"}
)

// AddExample gives a catalog that has never been changed the example's policies and packages.
func (s *Stack) AddExample(ctx context.Context) error {
	if s.Catalog.Snapshot().Revision() > 0 {
		return nil
	}
	daily := func(label policy.Label, most int) catalog.Change {
		return catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Days}, Max: most, Per: policy.Individuals}}
	}
	labelled := func(ref catalog.Ref, label policy.Label) catalog.Change {
		return catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref, Labels: []policy.Label{label}}}
	}
	_, err := s.Catalog.Append(ctx,
		daily("campaign:42", 5), labelled(Package42, "campaign:42"),
		daily("advertiser:13", 10), labelled(PackageA, "advertiser:13"), labelled(PackageB, "advertiser:13"))
	return err
}
