package oracle

import (
	"fmt"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// WithProbes returns the world and its catalog with one more package for each label, which has no
// impressions. Where cap state is stored by label, a probe's entries show the caps of a label that no other package has.
func (w World) WithProbes(labels []policy.Label) (World, *catalog.Snapshot) {
	w.Changes = slices.Clone(w.Changes)
	for n, label := range labels {
		probe := catalog.Package{Ref: catalog.Ref{Seller: "https://probe.example/", ID: catalog.PackageID(fmt.Sprint(n))}, Labels: []policy.Label{label}}
		w.Changes = append(w.Changes, catalog.Change{Kind: catalog.PutPackage, Package: probe})
	}
	return w, new(catalog.Snapshot).Apply(w.Changes...)
}
