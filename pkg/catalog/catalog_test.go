package catalog_test

import (
	"fmt"
	"slices"
	"testing"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

var (
	pkgA  = catalog.Ref{Seller: "https://a.example/", ID: "pkg-1"}
	pkgB  = catalog.Ref{Seller: "https://b.example/", ID: "pkg-1"}
	empty = new(catalog.Snapshot)
)

func put(at int64, ref catalog.Ref, labels ...policy.Label) catalog.Change {
	return catalog.Change{Kind: catalog.PutPackage, At: at, Package: catalog.Package{Ref: ref, Labels: labels}}
}

func remove(at int64, ref catalog.Ref) catalog.Change {
	return catalog.Change{Kind: catalog.DeletePackage, At: at, Package: catalog.Package{Ref: ref}}
}

func limit(label policy.Label, most int) catalog.Change {
	return catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Days}, Max: most}}
}

func TestAnImpressionKeepsTheLabelsOfItsTime(t *testing.T) {
	// The third change is dated before the second, and so takes effect with it.
	s := empty.Apply(put(100, pkgA, "c:1"), put(200, pkgB), put(150, pkgA, "c:2"), remove(300, pkgA), put(400, pkgA, "c:3"), remove(500, pkgA))
	for at, want := range map[int64]policy.Label{1: "c:1", 199: "c:1", 200: "c:2", 399: "c:2", 400: "c:3", 9999: "c:3"} {
		if got := s.Eras(pkgA.Fingerprint()).LabelsAt(at); !slices.Equal(got, []policy.Label{want}) {
			t.Errorf("at %d the labels are %v, want %s", at, got, want)
		}
	}
}

func TestApplyLeavesEarlierSnapshotsAsTheyWere(t *testing.T) {
	first := empty.Apply(limit("c:1", 5), put(1, pkgA, "c:1"))
	second, fork := first.Apply(limit("c:1", 2), remove(2, pkgA)), first.Apply(put(3, pkgB, "c:1"))
	for _, c := range []struct {
		snapshot     *catalog.Snapshot
		most, fields int
	}{{first, 5, 1}, {second, 2, 0}, {fork, 5, 2}} {
		if p, _ := c.snapshot.Policy("c:1"); p.Max != c.most || len(c.snapshot.Fields("c:1")) != c.fields {
			t.Errorf("revision %d has a maximum of %d and fields %v", c.snapshot.Revision(), p.Max, c.snapshot.Fields("c:1"))
		}
	}
}

func TestALabelThatWasChangedAndChangedBackHasStillChanged(t *testing.T) {
	before := empty.Apply(limit("c:1", 5), limit("c:2", 5), limit("c:3", 5), limit("c:9", 5), put(1, pkgA, "c:2"))
	after := before.Apply(limit("c:1", 1), limit("c:1", 5), put(2, pkgA, "c:3"), put(3, pkgA, "c:4"))
	if got := after.Since(before.Revision()).Labels; !slices.Equal(got, []policy.Label{"c:1", "c:2", "c:3"}) { // c:4 has no policy.
		t.Errorf("changed: %v", got)
	}
	if !after.Outdates("c:1", before.Revision()) || after.Outdates("c:9", before.Revision()) {
		t.Error("only a cap on a changed label is out of date")
	}
	if got := slices.Collect(after.EverLabelled("c:3")); len(got) != 1 || len(after.Fields("c:3")) != 0 {
		t.Errorf("a label that its package left reaches %v, and caps %v", got, after.Fields("c:3"))
	}
}

func TestAnErasureOutdatesOnlyWhatMayRestOnItsIdentity(t *testing.T) {
	gone, other := identity.Key{4: 1, 5: 2}, identity.Key{4: 3, 5: 4}
	erased := empty.Apply(catalog.Change{Kind: catalog.Erase, Identities: []identity.Key{gone}})
	for signature, want := range map[identity.Signature]bool{identity.NewSet(gone, other).Signature(): true, identity.NewSet(other).Signature(): false, 0: true} {
		if erased.MayHaveErased(signature, 0) != want || erased.MayHaveErased(signature, erased.Revision()) {
			t.Errorf("for the signature %x it should be %t, and false afterwards", signature, want)
		}
	}
}

func TestTwoPackagesCannotShareAField(t *testing.T) {
	first, second := catalog.Ref{Seller: "https://a.example/", ID: "x:y"}, catalog.Ref{Seller: "https://a.example/:x", ID: "y"}
	s := empty.Apply(put(1, first, "c:1"))
	if s.Check(put(2, second), policy.DefaultRetention) == nil {
		t.Error("the second was accepted")
	}
	if p, _ := s.Apply(put(2, second)).Package(first); len(p.Labels) != 1 {
		t.Errorf("the second has replaced the first: %+v", p)
	}
}

// Logs hold fingerprints, so a change here would orphan every stored impression.
func TestFingerprintsAreAStoredFormat(t *testing.T) {
	if got := pkgA.Fingerprint(); got != 0x15bb0acb0dbb {
		t.Errorf("got %#x", got)
	}
}

func ExampleSnapshot_Apply() {
	s := new(catalog.Snapshot).Apply(
		catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{
			Ref: catalog.Ref{Seller: "https://seller-a.example/", ID: "pkg-A"}, Labels: []policy.Label{"advertiser:13"},
		}},
		catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{
			Ref: catalog.Ref{Seller: "https://seller-b.example/", ID: "pkg-B"}, Labels: []policy.Label{"advertiser:13"},
		}})
	fmt.Println(s.Revision(), s.Fields("advertiser:13"))
	// Output: 2 [https://seller-a.example/:pkg-A https://seller-b.example/:pkg-B]
}
