// Package capstate reads and writes the cap state that Identity Match consults.
//
// In the layout [Packages], an entry says that an identity is capped on a package, and is gone
// when the cap lifts. It is the field "<seller>:<package>" of the hash "fcap:<key>".
//
// In the layout [Labels], the sorted set "caps:<key>" has each capped label, with its expiry as
// the score. An identity is capped on a package if it is on any label that the package has now.
//
// RecordCap and DeleteCap, or by label RecordLabelCap and DeleteLabelCap, are for programs that own
// their cap state. Beside Capline's pipeline, the next recomputation of the identity would undo them.
package capstate

import (
	"context"
	"errors"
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

// Store is the part of store.Store that cap state needs in any layout.
type Store interface {
	Hashes
	store.Sets
}

// ErrLayout refuses a cap on a package where caps are stored by label, and the other
// way round. Capping a package's labels in its place would cap other packages too.
var ErrLayout = errors.New("cap state is stored in another layout: RecordCap and DeleteCap are for packages, and RecordLabelCap and DeleteLabelCap for labels")

// State is cap state in a store. It is safe for concurrent use.
type State struct {
	hashes  Hashes
	sets    store.Sets
	layout  func() Layout
	catalog func() *catalog.Snapshot
}

// New returns the cap state that is kept in a store, in the layout Packages.
func New(hashes Hashes) *State {
	return &State{hashes: hashes, layout: func() Layout { return Packages }}
}

// NewIn returns the cap state that is kept in a store, in a layout. Reads take each package's labels from the present catalog.
func NewIn(s Store, layout Layout, present func() *catalog.Snapshot) *State {
	return NewSwitching(s, func() Layout { return layout }, present)
}

// NewSwitching is NewIn for a layout that changes while the program runs.
func NewSwitching(s Store, layout func() Layout, present func() *catalog.Snapshot) *State {
	return &State{s, s, layout, present}
}

// Under returns the same cap state, read under one snapshot of the catalog. A caller that has chosen
// packages under a snapshot needs that: one that is deleted meanwhile has no labels, and so no cap.
func (s *State) Under(snapshot *catalog.Snapshot) *State {
	return &State{s.hashes, s.sets, s.layout, func() *catalog.Snapshot { return snapshot }}
}

// Layout returns the present one.
func (s *State) Layout() Layout { return s.layout() }

// Name returns the key of an identity's cap state. In the layout Both it names the two.
func (s *State) Name(key identity.Key) string {
	if layout := s.Layout(); layout != Both {
		return layout.prefix() + key.String()
	}
	return prefix + key.String() + " or " + labelsPrefix + key.String()
}

// Record is one identity's cap on some packages.
type Record struct {
	Identity identity.Key
	Packages []catalog.Ref
	// ExpireAt is rounded up to a whole second. A time that is past deletes the entries.
	ExpireAt time.Time
}

// RecordCap caps an identity on some packages until expireAt, whether that is
// later or earlier than the entries said before. It is only for the layout Packages.
func (s *State) RecordCap(ctx context.Context, key identity.Key, packages []catalog.Ref, expireAt time.Time) error {
	return s.RecordCapBatch(ctx, []Record{{key, packages, expireAt}})
}

// RecordCapBatch is RecordCap for many identities, in one round trip.
func (s *State) RecordCapBatch(ctx context.Context, records []Record) error {
	if s.Layout() != Packages {
		return ErrLayout
	}
	writes := make([]store.HashWrite, len(records))
	for i, r := range records {
		fields := fieldsOf(r.Packages)
		slices.Sort(fields)
		group := store.Group{ExpireAt: roundUp(r.ExpireAt), Fields: slices.Compact(fields)}
		writes[i] = store.HashWrite{Name: prefix + r.Identity.String(), Mode: store.Overwrite, Groups: []store.Group{group}}
	}
	return s.hashes.WriteHashes(ctx, writes)
}

// DeleteCap lifts an identity's caps on some packages. It is only for the layout Packages.
func (s *State) DeleteCap(ctx context.Context, key identity.Key, packages []catalog.Ref) error {
	return s.RecordCap(ctx, key, packages, time.Unix(0, 0))
}

func roundUp(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }

func fieldsOf(packages []catalog.Ref) []string {
	fields := make([]string, len(packages))
	for i, p := range packages {
		fields[i] = string(p.Field())
	}
	return fields
}
