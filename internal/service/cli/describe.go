package cli

import (
	"fmt"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

func packageName(ref catalog.Ref) string { return fmt.Sprintf("package %s %s", ref.Seller, ref.ID) }

// describeChange names what a change is about, and says what it put, if anything.
func describeChange(c api.Change) (name, now string) {
	switch {
	case c.Policy != nil:
		return "policy " + string(c.Label), c.Policy.Describe()
	case c.Package != nil:
		return packageName(c.Package.Ref), c.Package.Describe()
	case c.Label != "":
		return "policy " + string(c.Label), ""
	case c.Ref != nil:
		return packageName(*c.Ref), ""
	case c.Kind == catalog.Block:
		return counted(c.Identities, "key", "keys"), c.Cause.Describe()
	case c.Kind.NamesIdentities():
		return counted(c.Identities, "key", "keys"), ""
	}
	return "all cap state", ""
}

// The signs of a difference.
const (
	signCreate = "+"
	signChange = "~"
	signDelete = "-"
)

func describeEdit(edit api.Edit) (sign, line string) {
	name, now := describeChange(edit.Change)
	var old string
	switch {
	case edit.OldPolicy != nil:
		old = edit.OldPolicy.Describe()
	case edit.OldPackage != nil:
		old = edit.OldPackage.Describe()
	default:
		return signCreate, name + ": " + now
	}
	if now == "" {
		return signDelete, name + ": " + old
	}
	return signChange, name + ": " + old + " -> " + now
}
