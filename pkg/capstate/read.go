package capstate

import (
	"context"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// Query asks whether one identity is capped on one package.
type Query struct {
	Identity identity.Key
	Package  catalog.Ref
}

// IsCapped reports whether an identity is capped on a package. In the layout
// Labels, a package that the catalog lacks has no labels, and so no cap.
func (s *State) IsCapped(ctx context.Context, key identity.Key, p catalog.Ref) (bool, error) {
	capped, err := s.IsCappedBatch(ctx, []Query{{key, p}})
	return err == nil && capped[0], err
}

// IsCappedBatch answers many queries in one round trip for each layout.
func (s *State) IsCappedBatch(ctx context.Context, queries []Query) (capped []bool, err error) {
	layout := s.Layout()
	if capped = make([]bool, len(queries)); layout.Has(Packages) {
		capped, err = s.hasEntry(ctx, queries)
	}
	if err != nil || !layout.Has(Labels) {
		return capped, err
	}
	names, snapshot := make([]string, len(queries)), s.catalog()
	for i, q := range queries {
		names[i] = labelsPrefix + q.Identity.String()
	}
	held, err := s.sets.Members(ctx, names)
	if err != nil {
		return nil, err
	}
	for i, q := range queries {
		markByLabel(capped[i:i+1], snapshot, []catalog.Ref{q.Package}, held[i])
	}
	return capped, nil
}

func (s *State) hasEntry(ctx context.Context, queries []Query) ([]bool, error) {
	lookups := make([]store.Lookup, len(queries))
	for i, q := range queries {
		lookups[i] = store.Lookup{Name: prefix + q.Identity.String(), Fields: []string{string(q.Package.Field())}}
	}
	expiries, err := s.hashes.Expiries(ctx, lookups)
	if err != nil {
		return nil, err
	}
	capped := make([]bool, len(queries))
	for i := range capped {
		capped[i] = expiries[i][0] > 0
	}
	return capped, nil
}

// fewCandidates is up to how many packages it is cheaper to ask about by name.
// Beyond it, listing a user's entries wins: most users have few or none.
const fewCandidates = 16

// AnyCapped reports, for each package, whether any of a user's identities is
// capped on it. It takes one round trip for each layout.
func (s *State) AnyCapped(ctx context.Context, keys []identity.Key, packages []catalog.Ref) (capped []bool, err error) {
	if capped = make([]bool, len(packages)); len(packages) == 0 {
		return capped, nil
	}
	layout := s.Layout()
	if layout.Has(Packages) {
		capped, err = s.anyHasEntry(ctx, keys, packages)
	}
	if err != nil || !layout.Has(Labels) {
		return capped, err
	}
	held, err := s.sets.Members(ctx, identity.Names(labelsPrefix, keys))
	if err != nil {
		return nil, err
	}
	markByLabel(capped, s.catalog(), packages, slices.Concat(held...))
	return capped, nil
}

func (s *State) anyHasEntry(ctx context.Context, keys []identity.Key, packages []catalog.Ref) ([]bool, error) {
	capped := make([]bool, len(packages))
	names := identity.Names(prefix, keys)
	if len(packages) > fewCandidates {
		held, err := s.hashes.Fields(ctx, names)
		if err != nil {
			return nil, err
		}
		markHeld(capped, packages, slices.Concat(held...))
		return capped, nil
	}
	lookups, fields := make([]store.Lookup, len(names)), fieldsOf(packages)
	for i, name := range names {
		lookups[i] = store.Lookup{Name: name, Fields: fields}
	}
	expiries, err := s.hashes.Expiries(ctx, lookups)
	if err != nil {
		return nil, err
	}
	for _, ofIdentity := range expiries {
		for i, at := range ofIdentity {
			capped[i] = capped[i] || at > 0
		}
	}
	return capped, nil
}

func markHeld(capped []bool, packages []catalog.Ref, fields []string) {
	if len(fields) == 0 {
		return
	}
	held := make(map[string]bool, len(fields))
	for _, field := range fields {
		held[field] = true
	}
	var field []byte
	for i, p := range packages {
		field = p.AppendField(field[:0])
		capped[i] = held[string(field)]
	}
}
