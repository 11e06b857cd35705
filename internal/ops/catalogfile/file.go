// Package catalogfile reads and writes a whole catalog as one YAML or JSON
// document, and finds the changes that make a catalog match one.
package catalogfile

import (
	"errors"
	"fmt"
	"slices"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// Of returns all that a snapshot holds, in order.
func Of(s *catalog.Snapshot) api.File {
	f := api.File{Version: api.FileVersion, Policies: []api.Policy{}, Packages: slices.AppendSeq([]catalog.Package{}, s.Packages(catalog.Ref{}))}
	for label, p := range s.Policies("") {
		f.Policies = append(f.Policies, api.Policy{Label: label, Policy: p})
	}
	return f
}

// Section is one of a file's two lists.
type Section string

// The sections.
const (
	Policies Section = "policies"
	Packages Section = "packages"
)

// Fault is what is wrong with one policy or package of a file.
type Fault struct {
	Section Section
	Index   int
	// Err is a *policy.FieldError.
	Err error
}

// Check lists the policies and packages that must not be put into s.
func Check(f api.File, s *catalog.Snapshot, retention policy.Retention) []Fault {
	var faults []Fault
	labels := make(map[policy.Label]bool, len(f.Policies))
	for i, p := range f.Policies {
		err := s.Check(p.Put(), retention)
		if err == nil && labels[p.Label] {
			err = &policy.FieldError{Field: "fcap_key", Err: fmt.Errorf("%s already has a policy above: a label has one", p.Label)}
		}
		if labels[p.Label] = true; err != nil {
			faults = append(faults, Fault{Policies, i, err})
		}
	}
	refs := make(map[catalog.Fingerprint]catalog.Ref, len(f.Packages))
	for i, p := range f.Packages {
		err := s.Check(catalog.Change{Kind: catalog.PutPackage, Package: p}, retention)
		fingerprint := p.Fingerprint()
		if earlier, seen := refs[fingerprint]; err == nil && seen {
			err = &policy.FieldError{Field: "package_id", Err: clash(p.Ref, earlier)}
		}
		if refs[fingerprint] = p.Ref; err != nil {
			faults = append(faults, Fault{Packages, i, err})
		}
	}
	return faults
}

func clash(ref, earlier catalog.Ref) error {
	if ref == earlier {
		return fmt.Errorf("%s of %s is already listed above: list it once, with all its labels", ref.ID, ref.Seller)
	}
	return fmt.Errorf("%s would have the same name in the logs as %s of %s: choose another id", ref.ID, earlier.ID, earlier.Seller)
}

// Changes returns what makes s match f. With prune, that deletes what f does
// not list. Whatever is put comes before whatever is deleted, and a policy
// before its packages, so that no package is uncapped halfway.
func Changes(f api.File, s *catalog.Snapshot, prune bool) []catalog.Change {
	var changes []catalog.Change
	labels := make(map[policy.Label]bool, len(f.Policies))
	for _, p := range f.Policies {
		labels[p.Label] = true
		if old, ok := s.Policy(p.Label); !ok || !old.Equal(p.Policy) {
			changes = append(changes, p.Put())
		}
	}
	refs := make(map[catalog.Ref]bool, len(f.Packages))
	for _, p := range f.Packages {
		refs[p.Ref] = true
		if old, ok := s.Package(p.Ref); !ok || !old.Equal(p) {
			changes = append(changes, catalog.Change{Kind: catalog.PutPackage, Package: p})
		}
	}
	if !prune {
		return changes
	}
	for p := range s.Packages(catalog.Ref{}) {
		if !refs[p.Ref] {
			changes = append(changes, catalog.Change{Kind: catalog.DeletePackage, Package: catalog.Package{Ref: p.Ref}})
		}
	}
	for label := range s.Policies("") {
		if !labels[label] {
			changes = append(changes, catalog.Change{Kind: catalog.DeletePolicy, Label: label})
		}
	}
	return changes
}

// ErrNoLabels is for a package whose labels were left out. A catalog.Package cannot tell that from an empty list.
var ErrNoLabels = &policy.FieldError{Field: "fcap_keys", Err: errors.New(
	"is missing: list the package's labels, or write [] for a package that nothing caps")}
