package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// describePolicy says all of a policy in a few words.
func describePolicy(p policy.Policy) string {
	var parts []string
	if p.Max > 0 {
		parts = append(parts, fmt.Sprintf("%d per %s", p.Max, describeWindow(p)))
	}
	if p.Suppress != (policy.Window{}) {
		parts = append(parts, "cooldown "+p.Suppress.String())
	}
	if p.TimeZone != "" {
		parts = append(parts, p.TimeZone)
	}
	if p.Status == policy.Paused {
		parts = append(parts, p.Status.String())
	}
	return strings.Join(parts, ", ")
}

func describeWindow(p policy.Policy) string {
	if p.Window.Unit == policy.Campaign {
		return fmt.Sprintf("campaign %s to %s", p.StartsAt.Format(time.RFC3339), p.EndsAt.Format(time.RFC3339))
	}
	return p.Window.String()
}

func packageName(ref catalog.Ref) string { return fmt.Sprintf("package %s %s", ref.Seller, ref.ID) }

func describeLabels(labels []policy.Label) string {
	texts := make([]string, len(labels))
	for i, label := range labels {
		texts[i] = string(label)
	}
	return cmp.Or(strings.Join(texts, " "), "no labels")
}

func describePackage(p catalog.Package) string {
	if p.Status == policy.Paused {
		return describeLabels(p.Labels) + ", paused"
	}
	return describeLabels(p.Labels)
}

// describeChange names what a change is about, and says what it put, if anything.
func describeChange(c api.Change) (name, now string) {
	switch {
	case c.Policy != nil:
		return "policy " + string(c.Label), describePolicy(c.Policy.Policy)
	case c.Package != nil:
		return packageName(c.Package.Ref), describePackage(*c.Package)
	case c.Label != "":
		return "policy " + string(c.Label), ""
	case c.Ref != nil:
		return packageName(*c.Ref), ""
	case c.Kind == catalog.Erase:
		return counted(c.Identities, "identity", "identities"), ""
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
		old = describePolicy(edit.OldPolicy.Policy)
	case edit.OldPackage != nil:
		old = describePackage(*edit.OldPackage)
	default:
		return signCreate, name + ": " + now
	}
	if now == "" {
		return signDelete, name + ": " + old
	}
	return signChange, name + ": " + old + " -> " + now
}
