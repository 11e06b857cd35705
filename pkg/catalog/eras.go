package catalog

import (
	"slices"
	"sort"
	"time"

	"example.com/capline/pkg/policy"
)

// Era says which labels and which play window a package had from some time on.
type Era struct {
	// From is in Unix milliseconds.
	From   int64
	Labels []policy.Label
	// PlayWindow is zero for none.
	PlayWindow time.Duration
}

// era links to its predecessor, so that snapshots share a package's past.
type era struct {
	Era
	before *era
	// revision is the one that began it, and altersCounts what noteCounts said then.
	revision     Revision
	altersCounts bool
}

// latelyHad reports whether this era or one of the last few has a label. That
// is enough to keep a package that goes back and forth from being listed each time.
func (e *era) latelyHad(label policy.Label) bool {
	for n := 0; e != nil && n < 8; e, n = e.before, n+1 {
		if slices.Contains(e.Labels, label) {
			return true
		}
	}
	return false
}

// Eras is a package's labels over time, oldest first. The first era also
// covers the time before the package was registered, and the last one the
// time after it was deleted.
type Eras []Era

// Eras returns a package's eras. One that was never registered has none.
func (s *Snapshot) Eras(f Fingerprint) Eras {
	r, ok := s.byFingerprint.Get(f)
	if !ok {
		return nil
	}
	var eras Eras
	for e := r.history; e != nil; e = e.before {
		eras = append(eras, e.Era)
	}
	slices.Reverse(eras)
	return eras
}

// Index returns which era holds a time in Unix milliseconds, or 0 if there is none.
func (e Eras) Index(at int64) int {
	if len(e) <= 1 {
		return 0
	}
	return e.search(at)
}

// search is apart from Index so that the usual case is inlined.
func (e Eras) search(at int64) int {
	return sort.Search(len(e)-1, func(i int) bool { return e[i+1].From > at })
}

// LabelsAt returns the labels of an impression at a time in Unix milliseconds.
func (e Eras) LabelsAt(at int64) []policy.Label {
	if len(e) == 0 {
		return nil
	}
	return e[e.Index(at)].Labels
}

// HasPlayWindows reports whether any package ever had a play window.
func (s *Snapshot) HasPlayWindows() bool { return s.playWindows.Len() > 0 }

// EverHadPlayWindow reports whether a package has or had one.
func (s *Snapshot) EverHadPlayWindow(f Fingerprint) bool {
	_, ok := s.playWindows.Get(f)
	return ok
}

// PlayWindow returns the one that holds for a package's impression at a time in Unix milliseconds, or zero.
func (s *Snapshot) PlayWindow(f Fingerprint, at int64) time.Duration {
	e, ok := s.playWindows.Get(f)
	if !ok {
		return 0
	}
	for e.before != nil && e.From > at {
		e = e.before
	}
	return e.PlayWindow
}

// PlayWindowsChangedSince reports whether a token may be reused at another revision and not at s, or the other way round.
func (s *Snapshot) PlayWindowsChangedSince(other Revision) bool {
	return s.lastPlayWindow > other || other > s.revision
}
