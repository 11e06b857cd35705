package capstate

import (
	"cmp"
	"context"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// Write is a change to one identity's cap state.
type Write struct {
	Identity identity.Key
	Caps     []policy.Cap
	// Replace also shortens and deletes, so that only what the caps call for remains, and
	// the entries of packages that the catalog never had: they are another writer's.
	Replace bool
	// Fence may be nil.
	Fence *store.Fence
}

// entriesAtOnce bounds one round trip. It takes Valkey about 20 ms, in calls of a
// millisecond or so, and a few megabytes on each side.
const entriesAtOnce = 20_000

// Write makes changes under a planner's catalog. After an error, make them again. It passes over
// the identities whose keys another program has filled with another type, and returns them.
func (s *State) Write(ctx context.Context, planner *Planner, writes []Write) (skipped []identity.Key, err error) {
	layout := s.Layout()
	for some := range chunks(writes, func(i int) int { return s.Width(planner, writes[i].Caps) }) {
		var byPackage, byLabel []identity.Key
		if layout.Has(Packages) {
			byPackage, err = s.writeEntries(ctx, planner, some)
		}
		if err == nil && layout.Has(Labels) {
			byLabel, err = s.writeLabels(ctx, some)
		}
		if err != nil {
			return nil, err
		}
		skipped = append(append(skipped, byPackage...), byLabel...)
	}
	return skipped, nil
}

// Width is at least the number of entries and labels that are stored for some caps.
func (s *State) Width(planner *Planner, caps []policy.Cap) (n int) {
	layout := s.Layout()
	if layout.Has(Packages) {
		n += planner.Width(caps)
	}
	if layout.Has(Labels) {
		n += len(caps)
	}
	return n
}

// StoresAlike reports whether two lists of caps, each under its planner's catalog, are stored as the same. It reorders them.
func (s *State) StoresAlike(planner *Planner, caps []policy.Cap, otherPlanner *Planner, other []policy.Cap) bool {
	layout := s.Layout()
	slices.SortFunc(caps, byLabel)
	slices.SortFunc(other, byLabel)
	return (!layout.Has(Labels) || slices.Equal(caps, other)) && (!layout.Has(Packages) || planner.Plan(caps).Equal(otherPlanner.Plan(other)))
}

// Remove deletes all that a store holds in a layout, but the entries of packages that a catalog never had. It reads the whole store.
func Remove(ctx context.Context, s Store, layout Layout, snapshot *catalog.Snapshot) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var planner Planner
	planner.Use(snapshot)
	old := NewIn(s, layout, nil)
	err := old.Scan(ctx, func(keys []identity.Key) {
		writes := make([]Write, len(keys))
		for i, key := range keys {
			writes[i] = Write{Identity: key, Replace: true}
		}
		if _, err := old.Write(ctx, &planner, writes); err != nil {
			stop(err)
		}
	})
	return cmp.Or(context.Cause(ctx), err)
}

func (s *State) writeEntries(ctx context.Context, planner *Planner, writes []Write) (skipped []identity.Key, err error) {
	keys := make([]identity.Key, len(writes))
	for i := range writes {
		keys[i] = writes[i].Identity
	}
	hashes := make([]store.HashWrite, len(writes))
	var replaced []store.HashWrite
	for i, name := range identity.Names(prefix, keys) {
		hashes[i] = store.HashWrite{Name: name, Mode: store.Raise, Groups: planner.Plan(writes[i].Caps).groups, Fence: writes[i].Fence}
		if writes[i].Replace {
			hashes[i].Mode = store.Overwrite
			replaced = append(replaced, hashes[i])
		}
	}
	// Once this has passed the fence no earlier write can land, so what is read next is complete.
	if skipped, err = wrongTypes(prefix, s.hashes.WriteHashes(ctx, hashes)); err != nil {
		return nil, err
	}
	return skipped, s.deleteUnplanned(ctx, planner.snapshot, replaced)
}

// deleteUnplanned deletes the catalog's entries that are in some hashes, and not in their writes.
func (s *State) deleteUnplanned(ctx context.Context, snapshot *catalog.Snapshot, written []store.HashWrite) error {
	names := make([]string, len(written))
	for i := range written {
		names[i] = written[i].Name
	}
	return s.eachFields(ctx, names, func(hashes []listed) error {
		var deletions []store.HashWrite
		for _, h := range hashes {
			w, planned := written[h.index], map[string]bool{}
			for _, g := range w.Groups {
				for _, field := range g.Fields {
					planned[field] = true
				}
			}
			unplanned := slices.DeleteFunc(slices.Clone(h.fields), func(field string) bool { return planned[field] || !snapshot.EverHad(catalog.Field(field)) })
			// Each write is one call, during which the server does nothing else.
			for fields := range slices.Chunk(unplanned, 1000) {
				deletions = append(deletions, store.HashWrite{Name: w.Name, Mode: store.Overwrite, Groups: []store.Group{{Fields: fields}}, Fence: w.Fence})
			}
		}
		return s.hashes.WriteHashes(ctx, deletions)
	})
}
