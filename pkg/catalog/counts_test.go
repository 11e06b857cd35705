package catalog_test

import (
	"testing"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func TestOnlyAPolicyOrLostImpressionsMayShortenACap(t *testing.T) {
	first, second := catalog.Ref{Seller: "https://a.example/", ID: "1"}, catalog.Ref{Seller: "https://a.example/", ID: "2"}
	label, hour := []policy.Label{"c:1"}, policy.Window{Interval: 1, Unit: policy.Hours}
	limit := catalog.Change{Kind: catalog.PutPolicy, Label: label[0], Policy: policy.Policy{Max: 1, Window: hour}}
	before := new(catalog.Snapshot).Apply(limit, catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: first, Labels: label}})
	for name, c := range map[string]struct {
		change   catalog.Change
		shortens bool
	}{
		"a policy":      {limit, true},
		"a move away":   {catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: first}}, true},
		"a play window": {catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: first, Labels: label, PlayWindow: hour}}, true},
		"a new package": {catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: second, Labels: label, PlayWindow: hour}}, false},
		"another label": {catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: first, Labels: []policy.Label{"c:1", "c:2"}}}, false},
		"a pause":       {catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: first, Labels: label, Status: policy.Paused}}, false},
		"a deletion":    {catalog.Change{Kind: catalog.DeletePackage, Package: catalog.Package{Ref: first}}, false},
	} {
		if got := before.Apply(c.change).MayShorten(label[0], before.Revision()); got != c.shortens {
			t.Errorf("%s: %t", name, got)
		}
	}
}
