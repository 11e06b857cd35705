package capstate

import (
	"context"
	"iter"
	"slices"
	"strings"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// Entry is one field of an identity's cap state.
type Entry struct {
	Field catalog.Field
	// ExpireAt is in Unix seconds.
	ExpireAt int64
}

func byField(a, b Entry) int { return strings.Compare(string(a.Field), string(b.Field)) }

// eachEntries passes on the entries of the identities that have any. It asks for the expiries
// of only those that are timed; the others' are store.Never.
func (s *State) eachEntries(ctx context.Context, keys []identity.Key, timed func(i int) bool, found func(i int, entries []Entry)) error {
	names := identity.Names(prefix, keys)
	return s.eachFields(ctx, names, func(hashes []listed) error {
		var lookups []store.Lookup
		for _, h := range hashes {
			if timed(h.index) {
				lookups = append(lookups, store.Lookup{Name: names[h.index], Fields: h.fields})
			}
		}
		expiries, err := s.hashes.Expiries(ctx, lookups)
		if err != nil {
			return err
		}
		for _, h := range hashes {
			var known []int64
			if timed(h.index) {
				known, expiries = expiries[0], expiries[1:]
			}
			found(h.index, entriesOf(h.fields, known))
		}
		return nil
	})
}

func entriesOf(fields []string, expiries []int64) []Entry {
	entries := make([]Entry, 0, len(fields))
	for i, field := range fields {
		if expiries == nil {
			entries = append(entries, Entry{catalog.Field(field), store.Never})
		} else if expiries[i] > 0 { // It may have expired between the two reads.
			entries = append(entries, Entry{catalog.Field(field), expiries[i]})
		}
	}
	slices.SortFunc(entries, byField)
	return entries
}

// listed is the fields of one of several hashes.
type listed struct {
	index  int
	fields []string
}

// eachFields passes on the hashes that have fields, about entriesAtOnce fields at a time.
func (s *State) eachFields(ctx context.Context, names []string, found func([]listed) error) error {
	if len(names) == 0 {
		return nil
	}
	sizes, err := s.hashes.Sizes(ctx, names)
	if err != nil {
		return err
	}
	var held []listed
	for i, size := range sizes {
		if size > 0 {
			held = append(held, listed{index: i})
		}
	}
	for some := range chunks(held, func(i int) int { return int(sizes[held[i].index]) }) {
		some, wanted := slices.Clone(some), make([]string, len(some))
		for i, h := range some {
			wanted[i] = names[h.index]
		}
		fields, err := s.hashes.Fields(ctx, wanted)
		if err != nil {
			return err
		}
		for i := range some {
			some[i].fields = fields[i]
		}
		if err := found(slices.DeleteFunc(some, func(h listed) bool { return len(h.fields) == 0 })); err != nil {
			return err
		}
	}
	return nil
}

// chunks cuts a slice into runs of about entriesAtOnce entries, given how many each element has.
func chunks[T any](all []T, entries func(i int) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		first, sum := 0, 0
		for i := range all {
			if sum += entries(i); sum >= entriesAtOnce || i == len(all)-1 {
				if !yield(all[first : i+1]) {
					return
				}
				first, sum = i+1, 0
			}
		}
	}
}
