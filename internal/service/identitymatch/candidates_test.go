package identitymatch

import (
	"slices"
	"testing"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func TestAShortAndALongListOfIDsGiveTheSameCandidates(t *testing.T) {
	const here = "https://a.example/"
	put := func(ref catalog.Ref, status policy.Status) catalog.Change {
		return catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref, Status: status}}
	}
	first, second := catalog.Ref{Seller: here, ID: "a"}, catalog.Ref{Seller: here, ID: "b"}
	snapshot := new(catalog.Snapshot).Apply(put(first, policy.Active), put(second, policy.Active), put(catalog.Ref{Seller: here, ID: "unasked"}, policy.Active),
		put(catalog.Ref{Seller: here, ID: "paused"}, policy.Paused), put(catalog.Ref{Seller: "https://b.example/", ID: "elsewhere"}, policy.Active))
	var c candidates
	for _, repeats := range []int{2, maxDirectLookups} {
		asked := slices.Repeat([]catalog.PackageID{"b", "paused", "elsewhere", "unknown", "a"}, repeats)
		if got := c.of(snapshot, here, asked); !slices.Equal(got, []catalog.Ref{second, first}) {
			t.Errorf("%d ids give %v", len(asked), got)
		}
		if got := c.of(snapshot.Apply(put(second, policy.Paused)), here, asked); !slices.Equal(got, []catalog.Ref{first}) {
			t.Errorf("after a pause, %d ids give %v", len(asked), got)
		}
	}
}
