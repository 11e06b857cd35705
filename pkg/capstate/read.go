package capstate

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// Query asks whether one identity is capped on one package.
type Query struct {
	Identity identity.Key
	Package  catalog.Ref
}

// IsCapped reports whether an identity has an entry for a package.
func (s *State) IsCapped(ctx context.Context, key identity.Key, p catalog.Ref) (bool, error) {
	capped, err := s.IsCappedBatch(ctx, []Query{{key, p}})
	return err == nil && capped[0], err
}

// IsCappedBatch answers many queries in one round trip.
func (s *State) IsCappedBatch(ctx context.Context, queries []Query) ([]bool, error) {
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

// AnyCapped reports, for each package, whether any of a user's identities has
// an entry for it. It takes one round trip.
func (s *State) AnyCapped(ctx context.Context, keys []identity.Key, packages []catalog.Ref) ([]bool, error) {
	capped := make([]bool, len(packages))
	if len(packages) == 0 {
		return capped, nil
	}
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

// Entry is one field of an identity's cap state.
type Entry struct {
	Field catalog.Field
	// ExpireAt is in Unix seconds.
	ExpireAt int64
}

// Entries returns each identity's entries, ordered by field.
func (s *State) Entries(ctx context.Context, keys []identity.Key) ([][]Entry, error) {
	return s.entries(ctx, keys, func(int) bool { return true })
}

// Difference counts the entries in which stored state departs from a plan.
type Difference struct {
	// Short entries are missing or expire too soon.
	Short int
	// Long entries should not exist or expire too late.
	Long int
}

// Compare holds each identity's entries against its plan, as Plan.Compare does.
func (s *State) Compare(ctx context.Context, keys []identity.Key, plans []Plan, now time.Time) ([]Difference, error) {
	// Where nothing is planned, every entry is wrong, whenever it expires.
	stored, err := s.entries(ctx, keys, func(i int) bool { return len(plans[i].groups) > 0 })
	differences := make([]Difference, len(stored))
	for i := range stored {
		for m := range plans[i].Compare(stored[i], now) {
			if m.Stored > m.Planned {
				differences[i].Long++
			} else {
				differences[i].Short++
			}
		}
	}
	return differences, err
}

// entries asks for the expiries of only the identities that are timed. The others' are store.Never.
func (s *State) entries(ctx context.Context, keys []identity.Key, timed func(i int) bool) ([][]Entry, error) {
	names := identity.Names(prefix, keys)
	fields, err := s.hashes.Fields(ctx, names)
	if err != nil {
		return nil, err
	}
	var lookups []store.Lookup
	for i := range fields {
		if len(fields[i]) > 0 && timed(i) {
			lookups = append(lookups, store.Lookup{Name: names[i], Fields: fields[i]})
		}
	}
	expiries, err := s.hashes.Expiries(ctx, lookups)
	if err != nil {
		return nil, err
	}
	entries := make([][]Entry, len(keys))
	for i := range fields {
		var known []int64
		if len(fields[i]) > 0 && timed(i) {
			known, expiries = expiries[0], expiries[1:]
		}
		for f, field := range fields[i] {
			if known == nil {
				entries[i] = append(entries[i], Entry{catalog.Field(field), store.Never})
			} else if known[f] > 0 { // It may have expired between the two reads.
				entries[i] = append(entries[i], Entry{catalog.Field(field), known[f]})
			}
		}
		slices.SortFunc(entries[i], byField)
	}
	return entries, nil
}

func byField(a, b Entry) int { return strings.Compare(string(a.Field), string(b.Field)) }

// Scan passes on every identity that has an entry, some perhaps twice. It reads the whole store.
func (s *State) Scan(ctx context.Context, found func([]identity.Key)) error {
	return s.hashes.Scan(ctx, prefix, func(names []string) { found(identity.Named(prefix, names)) })
}
