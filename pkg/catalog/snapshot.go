package catalog

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// Snapshot is the catalog at one revision. It never changes, so any number of
// goroutines may read it. The zero Snapshot is the empty catalog. Callers must
// not modify the slices that it returns.
type Snapshot struct {
	revision Revision
	// at is when the last change took effect, in Unix milliseconds.
	at                         int64
	lastRepair, lastPlayWindow Revision
	// lastErasure is nil until an identity is erased or blocked.
	lastErasure *erasure
	// countedWhenAsked is how many active policies have per or strict.
	countedWhenAsked int

	// The trees are copied on write, so one more change costs a few nodes.
	labels        btree.Map[policy.Label, labelState]
	packages      btree.Map[string, *registration] // by Ref.sortKey; the deleted are left out
	byFingerprint btree.Map[Fingerprint, *registration]
	identities    btree.Map[string, IdentityState] // by the key's bytes
	// playWindows has the eras of the few packages that ever had a play window.
	playWindows btree.Map[Fingerprint, *era]
}

type labelState struct {
	rule *policy.Rule // nil without a policy
	// changed is the last revision that touched the policy or a package with the label.
	changed Revision
	// changedAt is when that took effect.
	changedAt int64
	// ruled is the last revision that touched the policy, and lost the last at which impressions may have stopped counting.
	ruled, lost Revision
	// members is every package that ever had the label, a few perhaps twice.
	members *member
}

// member links to the one before it, so that snapshots share a label's past.
type member struct {
	pkg    Fingerprint
	before *member
}

type registration struct {
	Package
	field   Field
	deleted bool
	history *era
}

// Revision is the number of changes that s holds.
func (s *Snapshot) Revision() Revision { return s.revision }

// Policy returns a label's policy, active or paused.
func (s *Snapshot) Policy(label policy.Label) (policy.Policy, bool) {
	state, _ := s.labels.Get(label)
	if state.rule == nil {
		return policy.Policy{}, false
	}
	return state.rule.Policy(), true
}

// Rule returns the rule of a label's policy, or nil when it has no active one.
func (s *Snapshot) Rule(label policy.Label) *policy.Rule {
	state, _ := s.labels.Get(label)
	return state.activeRule()
}

func (state *labelState) activeRule() *policy.Rule {
	if state.rule == nil || state.rule.Policy().Status != policy.Active {
		return nil
	}
	return state.rule
}

// CountsWhenAsked reports whether any active policy does.
func (s *Snapshot) CountsWhenAsked() bool { return s.countedWhenAsked > 0 }

// Policies yields the policies whose labels sort after the given one, in order.
func (s *Snapshot) Policies(after policy.Label) iter.Seq2[policy.Label, policy.Policy] {
	return func(yield func(policy.Label, policy.Policy) bool) {
		s.labels.Ascend(after, func(label policy.Label, state labelState) bool {
			return label == after || state.rule == nil || yield(label, state.rule.Policy())
		})
	}
}

// CheckRetention names an active policy that needs more history than is kept.
func (s *Snapshot) CheckRetention(retention policy.Retention) error {
	for label, p := range s.Policies("") {
		if err := retention.Check(p); err != nil && p.Status == policy.Active {
			return fmt.Errorf("policy %s: %w", label, err)
		}
	}
	return nil
}

// Package returns a registered package, active or paused.
func (s *Snapshot) Package(ref Ref) (Package, bool) {
	r, ok := s.byFingerprint.Get(ref.Fingerprint())
	if !ok || r.deleted || r.Ref != ref {
		return Package{}, false
	}
	return r.Package, true
}

// Lookup names the package, registered now or before, that has a fingerprint.
func (s *Snapshot) Lookup(f Fingerprint) (Ref, bool) {
	r, ok := s.byFingerprint.Get(f)
	if !ok {
		return Ref{}, false
	}
	return r.Ref, true
}

// EverHad reports whether a field of cap state is that of a package which is registered, or was.
func (s *Snapshot) EverHad(field Field) bool {
	r, ok := s.byFingerprint.Get(fingerprintOf([]byte(field)))
	return ok && r.field == field
}

// Packages yields the registered packages that sort after the given one, by seller and then id.
func (s *Snapshot) Packages(after Ref) iter.Seq[Package] {
	return func(yield func(Package) bool) {
		s.packages.Ascend(after.sortKey(), func(_ string, r *registration) bool {
			return r.Ref == after || yield(r.Package)
		})
	}
}

// SellerPackages yields one seller's registered packages, by id.
func (s *Snapshot) SellerPackages(url seller.URL) iter.Seq[Package] {
	return func(yield func(Package) bool) {
		for p := range s.Packages(Ref{Seller: url}) {
			if p.Seller != url || !yield(p) {
				return
			}
		}
	}
}

// EverLabelled yields each package that has or had a label.
func (s *Snapshot) EverLabelled(label policy.Label) iter.Seq[Fingerprint] {
	var packages []Fingerprint
	state, _ := s.labels.Get(label)
	for m := state.members; m != nil; m = m.before {
		packages = append(packages, m.pkg)
	}
	slices.Sort(packages)
	return slices.Values(slices.Compact(packages))
}

// Fields lists the entries that a cap on a label makes: one for each package that has the
// label now. A paused one keeps its entries, since AdCP's identity agent does not know that it is paused.
func (s *Snapshot) Fields(label policy.Label) []Field {
	var fields []Field
	for f := range s.EverLabelled(label) {
		r, _ := s.byFingerprint.Get(f)
		if !r.deleted && slices.Contains(r.Labels, label) {
			fields = append(fields, r.field)
		}
	}
	slices.Sort(fields)
	return fields
}

// ChangedAt returns when a label's policy, or a package with it, last changed, in Unix milliseconds.
func (s *Snapshot) ChangedAt(label policy.Label) int64 {
	state, _ := s.labels.Get(label)
	return state.changedAt
}

// Outdates reports whether a cap on a label that was computed at another
// revision may differ from one computed at s, erasures aside: see MayHaveErased.
func (s *Snapshot) Outdates(label policy.Label, computed Revision) bool {
	if computed == s.revision {
		return false
	}
	state, _ := s.labels.Get(label)
	return computed > s.revision || state.changed > computed
}

// Difference is what a run of changes touched.
type Difference struct {
	// Labels are those with an active policy that any change named, before or after. One that was
	// changed and changed back has still changed.
	Labels []policy.Label
	// Erased identities were erased or blocked.
	Erased []identity.Key
	Repair bool
}

// Since returns what the changes after a revision touched.
func (s *Snapshot) Since(revision Revision) Difference {
	d := Difference{Repair: s.lastRepair > revision}
	s.labels.Scan(func(label policy.Label, state labelState) bool {
		if state.changed > revision {
			d.Labels = append(d.Labels, label)
		}
		return true
	})
	if s.ErasedSince(revision) {
		s.identities.Scan(func(key string, state IdentityState) bool {
			if state.revision > revision {
				d.Erased = append(d.Erased, identity.Key([]byte(key)))
			}
			return true
		})
	}
	return d
}
