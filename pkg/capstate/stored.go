package capstate

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// Stored is what the store holds for one identity.
type Stored struct {
	layout Layout
	// entries is ordered by field.
	entries []Entry
	labels  []store.Member
}

// Len counts the entries and the labels.
func (s Stored) Len() int { return len(s.entries) + len(s.labels) }

// Compare yields what is not stored as caps call for, as Plan.Compare does. In the
// layout Labels, a mismatch's Field is a label. It reorders caps.
func (s Stored) Compare(planner *Planner, caps []policy.Cap, now time.Time) iter.Seq[Mismatch] {
	return func(yield func(Mismatch) bool) {
		if s.layout.Has(Packages) {
			for m := range planner.Plan(caps).Compare(s.entries, now) {
				if !yield(m) {
					return
				}
			}
		}
		if s.layout.Has(Labels) {
			compareLabels(s.labels, caps, now)(yield)
		}
	}
}

// Read returns what is stored for each identity. A key of another type holds nothing.
func (s *State) Read(ctx context.Context, keys []identity.Key) ([]Stored, error) {
	all := make([]Stored, len(keys))
	return all, s.eachStored(ctx, keys, func(int) bool { return true }, func(i int, stored Stored) { all[i] = stored })
}

// eachStored passes on each identity once. Only the entries of those that are timed have their expiries.
func (s *State) eachStored(ctx context.Context, keys []identity.Key, timed func(i int) bool, found func(i int, stored Stored)) (err error) {
	layout, labels, passed := s.Layout(), make([][]store.Member, len(keys)), make([]bool, len(keys))
	if layout.Has(Labels) {
		labels, err = s.labelsOf(ctx, keys)
	}
	if err == nil && layout.Has(Packages) {
		err = s.eachEntries(ctx, keys, timed, func(i int, entries []Entry) {
			passed[i] = true
			found(i, Stored{layout, entries, labels[i]})
		})
	}
	for i := 0; err == nil && i < len(keys); i++ {
		if !passed[i] {
			found(i, Stored{layout: layout, labels: labels[i]})
		}
	}
	return err
}

// Entries returns each identity's entries, ordered by field. In the layout Labels they
// are not stored, and follow from the capped labels and the packages that have them now.
func (s *State) Entries(ctx context.Context, keys []identity.Key) ([][]Entry, error) {
	var planner Planner
	all := make([][]Entry, len(keys))
	return all, s.eachStored(ctx, keys, func(int) bool { return true }, func(i int, stored Stored) {
		if all[i] = stored.entries; len(stored.labels) == 0 {
			return
		}
		caps := make([]policy.Cap, len(stored.labels))
		for n, m := range stored.labels {
			caps[n] = policy.Cap{Label: policy.Label(m.Name), Until: m.ExpireAt}
		}
		planner.Use(s.catalog())
		entries := slices.AppendSeq(stored.entries, planner.Plan(caps).Entries())
		slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(byField(a, b), cmp.Compare(b.ExpireAt, a.ExpireAt)) })
		all[i] = slices.CompactFunc(entries, func(a, b Entry) bool { return a.Field == b.Field })
	})
}

// Difference counts the entries, or the labels, in which stored state departs from the caps.
type Difference struct {
	// Short ones are missing or expire too soon.
	Short int
	// Long ones should not exist or expire too late.
	Long int
}

// Compare holds what is stored for each identity against its caps, as Stored.Compare does.
func (s *State) Compare(ctx context.Context, planner *Planner, keys []identity.Key, capsOf func(identity.Key) []policy.Cap, now time.Time) ([]Difference, error) {
	differences := make([]Difference, len(keys))
	// Without caps every entry is wrong, whenever it expires.
	err := s.eachStored(ctx, keys, func(i int) bool { return len(capsOf(keys[i])) > 0 }, func(i int, stored Stored) {
		for m := range stored.Compare(planner, capsOf(keys[i]), now) {
			if m.Stored > m.Planned {
				differences[i].Long++
			} else {
				differences[i].Short++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return differences, nil
}

// Scan passes on every identity that has cap state, some perhaps twice. It reads the whole store.
func (s *State) Scan(ctx context.Context, found func([]identity.Key)) error {
	for _, layout := range []Layout{Packages, Labels} {
		if !s.Layout().Has(layout) {
			continue
		}
		if err := s.hashes.Scan(ctx, layout.prefix(), func(names []string) { found(identity.Named(layout.prefix(), names)) }); err != nil {
			return err
		}
	}
	return nil
}
