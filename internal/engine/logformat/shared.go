package logformat

import "example.com/capline/pkg/identity"

// MaxCompanions is the most other identities that one person's identity arrives with.
// One that has more is shared by strangers.
const MaxCompanions = 1000

// Shared reports whether the draft names more than MaxCompanions identities besides its owner.
func (d *Draft) Shared() bool {
	if len(d.sets.values)*(identity.MaxPerImpression-1) <= MaxCompanions {
		return false
	}
	named := map[identity.Key]bool{d.owner: true}
	for _, set := range d.sets.values {
		for key := range set.All() {
			named[key] = true
		}
		if len(named)-1 > MaxCompanions {
			return true
		}
	}
	return false
}
