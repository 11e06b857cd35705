package catalog

import (
	"slices"

	"example.com/capline/pkg/policy"
)

// Apply returns the snapshot that follows from the changes, and leaves s as it is.
//
// A change takes effect at its own time or its predecessor's, whichever is
// later. The caller checks changes first, with Check or Change.Validate. One
// that cannot be applied takes up its revision and does nothing else, so every
// process folds a history into the same catalog.
func (s *Snapshot) Apply(changes ...Change) *Snapshot {
	// Copy writes to its receiver, so it is called on next's fields, never on s's.
	next := *s
	next.labels = *next.labels.Copy()
	next.packages = *next.packages.Copy()
	next.byFingerprint = *next.byFingerprint.Copy()
	next.identities = *next.identities.Copy()
	next.playWindows = *next.playWindows.Copy()
	for i := range changes {
		next.apply(&changes[i])
	}
	return &next
}

func (s *Snapshot) apply(c *Change) {
	s.revision = max(s.revision+1, c.Revision)
	s.at = max(s.at, c.At)
	switch c.Kind {
	case PutPolicy:
		if rule, err := policy.Compile(c.Policy); err == nil {
			s.setRule(c.Label, rule)
		}
	case DeletePolicy:
		s.setRule(c.Label, nil)
	case PutPackage:
		s.putPackage(c.Package)
	case DeletePackage:
		s.deletePackage(c.Package.Ref)
	case Erase, Block, Unblock:
		for _, key := range c.Identities {
			s.changeIdentity(key, c)
		}
	case Repair:
		s.lastRepair = s.revision
	}
}

// setRule takes nil for no policy.
func (s *Snapshot) setRule(label policy.Label, rule *policy.Rule) {
	if old := s.Rule(label); old != nil && old.Policy().CountsWhenAsked() {
		s.countedWhenAsked--
	}
	s.touch(label, func(state *labelState) {
		capped := state.activeRule() != nil
		if state.rule = rule; capped || state.activeRule() != nil {
			state.ruled = s.revision
		}
	})
	if active := s.Rule(label); active != nil && active.Policy().CountsWhenAsked() {
		s.countedWhenAsked++
	}
}

func (s *Snapshot) putPackage(p Package) {
	fingerprint := p.Fingerprint()
	old, known := s.byFingerprint.Get(fingerprint)
	if !known {
		old = &registration{Package: Package{Ref: p.Ref}, field: p.Field()}
	}
	if old.Ref != p.Ref {
		return
	}
	p.Ref, p.Labels = old.Ref, distinct(p.Labels)
	r := &registration{Package: p, field: old.field, history: old.history}
	if !known || !sameLabels(old.Labels, r.Labels) || old.PlayWindow != r.PlayWindow {
		r.history = &era{Era{s.at, r.Labels, r.PlayWindow.Length()}, old.history, s.revision, s.noteCounts(&old.Package, &r.Package)}
	}
	if old.PlayWindow != r.PlayWindow {
		s.lastPlayWindow = s.revision
	}
	if r.PlayWindow != (policy.Window{}) || s.EverHadPlayWindow(fingerprint) {
		s.playWindows.Set(fingerprint, r.history)
	}
	s.byFingerprint.Set(fingerprint, r)
	s.packages.Set(r.sortKey(), r)

	for _, label := range old.Labels {
		if !slices.Contains(r.Labels, label) {
			s.touch(label, func(*labelState) {})
		}
	}
	for _, label := range r.Labels {
		s.touch(label, func(state *labelState) {
			if !old.history.latelyHad(label) {
				state.members = &member{fingerprint, state.members}
			}
		})
	}
}

func (s *Snapshot) deletePackage(ref Ref) {
	old, ok := s.packages.Delete(ref.sortKey())
	if !ok {
		return
	}
	r := *old
	r.deleted = true
	s.byFingerprint.Set(ref.Fingerprint(), &r)
	for _, label := range r.Labels {
		s.touch(label, func(*labelState) {})
	}
}

// touch edits a label's state, and notes that the present change may have changed its caps.
// A label that has no active policy, before or after, has none.
func (s *Snapshot) touch(label policy.Label, edit func(*labelState)) {
	state, _ := s.labels.Get(label)
	capped := state.activeRule() != nil
	if edit(&state); capped || state.activeRule() != nil {
		state.changed, state.changedAt = s.revision, s.at
	}
	s.labels.Set(label, state)
}
