package capstate

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

const labelsPrefix = "caps:"

// RecordLabelCap caps an identity on some labels until expireAt, whether that is later or
// earlier than before. The time is rounded up to a whole second. It is only for the layout Labels.
func (s *State) RecordLabelCap(ctx context.Context, key identity.Key, labels []policy.Label, expireAt time.Time) error {
	if s.Layout() != Labels {
		return ErrLayout
	}
	w := store.SetWrite{Name: labelsPrefix + key.String(), Mode: store.Overwrite}
	for _, label := range slices.Compact(slices.Sorted(slices.Values(labels))) {
		w.Members = append(w.Members, store.Member{Name: string(label), ExpireAt: roundUp(expireAt)})
	}
	return s.sets.WriteSets(ctx, []store.SetWrite{w})
}

// DeleteLabelCap lifts an identity's caps on some labels. It is only for the layout Labels.
func (s *State) DeleteLabelCap(ctx context.Context, key identity.Key, labels []policy.Label) error {
	return s.RecordLabelCap(ctx, key, labels, time.Unix(0, 0))
}

func (s *State) writeLabels(ctx context.Context, writes []Write) (skipped []identity.Key, err error) {
	keys, total := make([]identity.Key, len(writes)), 0
	for i := range writes {
		keys[i], total = writes[i].Identity, total+len(writes[i].Caps)
	}
	sets, members := make([]store.SetWrite, len(writes)), make([]store.Member, 0, total)
	for i, name := range identity.Names(labelsPrefix, keys) {
		first := len(members)
		for _, c := range writes[i].Caps {
			members = append(members, store.Member{Name: string(c.Label), ExpireAt: c.Until})
		}
		sets[i] = store.SetWrite{Name: name, Mode: store.Raise, Members: members[first:], Fence: writes[i].Fence}
		if writes[i].Replace {
			sets[i].Mode = store.Replace
		}
	}
	return wrongTypes(labelsPrefix, s.sets.WriteSets(ctx, sets))
}

// labelsOf returns each identity's capped labels. A key of another type has none.
func (s *State) labelsOf(ctx context.Context, keys []identity.Key) ([][]store.Member, error) {
	held, err := s.sets.Members(ctx, identity.Names(labelsPrefix, keys))
	_, err = wrongTypes(labelsPrefix, err)
	return held, err
}

// wrongTypes returns the identities that an error names for their keys' type, or else the error.
func wrongTypes(prefix string, err error) ([]identity.Key, error) {
	if wrong, ok := errors.AsType[*store.WrongTypeError](err); ok {
		return identity.Named(prefix, wrong.Names), nil
	}
	return nil, err
}

// markByLabel marks the packages that now have one of some labels.
func markByLabel(capped []bool, snapshot *catalog.Snapshot, packages []catalog.Ref, held []store.Member) {
	if len(held) == 0 {
		return
	}
	labels := make(map[policy.Label]bool, len(held))
	for _, m := range held {
		labels[policy.Label(m.Name)] = true
	}
	for i, ref := range packages {
		p, _ := snapshot.Package(ref)
		capped[i] = capped[i] || slices.ContainsFunc(p.Labels, func(label policy.Label) bool { return labels[label] })
	}
}

// compareLabels yields the labels that are not stored as caps say, and reorders caps.
func compareLabels(stored []store.Member, caps []policy.Cap, now time.Time) iter.Seq[Mismatch] {
	return func(yield func(Mismatch) bool) {
		slices.SortFunc(caps, byLabel)
		found := make([]bool, len(caps))
		for _, m := range stored {
			if m.ExpireAt <= now.Unix() {
				continue
			}
			var planned int64
			if i, ok := slices.BinarySearchFunc(caps, policy.Cap{Label: policy.Label(m.Name)}, byLabel); ok {
				planned, found[i] = caps[i].Until, true
			}
			if m.ExpireAt != planned && !yield(Mismatch{catalog.Field(m.Name), m.ExpireAt, planned}) {
				return
			}
		}
		for i, c := range caps {
			if !found[i] && !yield(Mismatch{catalog.Field(c.Label), 0, c.Until}) {
				return
			}
		}
	}
}

func byLabel(a, b policy.Cap) int { return cmp.Compare(a.Label, b.Label) }
