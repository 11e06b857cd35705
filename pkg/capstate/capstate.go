// Package capstate reads and writes the cap state that Identity Match consults.
//
// An entry says that an identity is capped on a package, and is gone when the
// cap lifts. It is the field "<seller>:<package>" of the hash "fcap:<key>".
//
// RecordCap and DeleteCap are for programs that own their cap state. Beside
// Capline's pipeline, the next recomputation of the identity would undo them.
package capstate

import (
	"context"
	"slices"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

const prefix = "fcap:"

// Hashes is the part of store.Store that cap state needs.
type Hashes interface {
	WriteHashes(ctx context.Context, writes []store.HashWrite) error
	Sizes(ctx context.Context, names []string) ([]int64, error)
	Fields(ctx context.Context, names []string) ([][]string, error)
	Expiries(ctx context.Context, lookups []store.Lookup) ([][]int64, error)
	Scan(ctx context.Context, prefix string, found func(names []string)) error
}

// State is cap state in a store. It is safe for concurrent use.
type State struct{ hashes Hashes }

// New returns the cap state that is kept in a store.
func New(hashes Hashes) *State { return &State{hashes} }

// Name returns the key of an identity's cap state.
func (s *State) Name(key identity.Key) string { return prefix + key.String() }

// Record is one identity's cap on some packages.
type Record struct {
	Identity identity.Key
	Packages []catalog.Ref
	// ExpireAt is rounded up to a whole second. A time that is past deletes the entries.
	ExpireAt time.Time
}

// RecordCap caps an identity on some packages until expireAt, whether that is
// later or earlier than the entries said before.
func (s *State) RecordCap(ctx context.Context, key identity.Key, packages []catalog.Ref, expireAt time.Time) error {
	return s.RecordCapBatch(ctx, []Record{{key, packages, expireAt}})
}

// RecordCapBatch is RecordCap for many identities, in one round trip.
func (s *State) RecordCapBatch(ctx context.Context, records []Record) error {
	writes := make([]store.HashWrite, len(records))
	for i, r := range records {
		fields := fieldsOf(r.Packages)
		slices.Sort(fields)
		group := store.Group{ExpireAt: r.ExpireAt.Add(time.Second - 1).Unix(), Fields: slices.Compact(fields)}
		writes[i] = store.HashWrite{Name: prefix + r.Identity.String(), Mode: store.Overwrite, Groups: []store.Group{group}}
	}
	return s.hashes.WriteHashes(ctx, writes)
}

// DeleteCap lifts an identity's caps on some packages.
func (s *State) DeleteCap(ctx context.Context, key identity.Key, packages []catalog.Ref) error {
	return s.RecordCap(ctx, key, packages, time.Unix(0, 0))
}

func fieldsOf(packages []catalog.Ref) []string {
	fields := make([]string, len(packages))
	for i, p := range packages {
		fields[i] = string(p.Field())
	}
	return fields
}
