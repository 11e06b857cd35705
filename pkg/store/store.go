// Package store is the few storage primitives that Capline is built on: strings
// for exposure logs, lists for their index, and hashes with expiring fields or
// sorted sets for cap state. It knows nothing of what they hold.
//
// [Valkey] keeps them on a Valkey 9 server or cluster, and [Memory] in this
// process. Every call takes a batch. Each element of a batch is atomic, and the
// batch is not: after an error, any part of it may have been done, or may still be.
//
// Expiries are Unix seconds. Callers must not modify what they pass or receive.
package store

import (
	"context"
	"errors"
	"time"
)

// Store is all the primitives. Packages that use some of them declare their own, smaller interface.
type Store interface {
	// Get returns each string, or nil for one that is absent, or NotAString.
	Get(ctx context.Context, names []string) ([][]byte, error)
	// Put sets a string, whatever it held.
	Put(ctx context.Context, name string, value []byte, expireAt int64) error
	// Update reports which strings are known to have held exactly their New at a
	// moment when the whole batch was done. Those need not be read back.
	Update(ctx context.Context, updates []Update) (exact []bool, err error)

	Push(ctx context.Context, pushes []Push) error
	// Lengths returns how many items each list has.
	Lengths(ctx context.Context, names []string) ([]int64, error)
	// Items returns the items in each span.
	Items(ctx context.Context, spans []Span) ([][]string, error)
	// Remove takes every copy of an item out of its list.
	Remove(ctx context.Context, items []Item) error

	WriteHashes(ctx context.Context, writes []HashWrite) error
	// Sizes returns how many fields each hash has, perhaps with some that have just expired.
	// A key of another type has none.
	Sizes(ctx context.Context, names []string) ([]int64, error)
	// Fields returns the fields of each hash, in no order.
	Fields(ctx context.Context, names []string) ([][]string, error)
	// Expiries returns when each field expires: 0 for one that is absent, and Never for one that does not.
	Expiries(ctx context.Context, lookups []Lookup) ([][]int64, error)

	Sets
	Counters

	// Scan passes on, in batches, every name with the prefix, some perhaps twice.
	Scan(ctx context.Context, prefix string, found func(names []string)) error
	// Lineage names the store's history. It changes when the store may have lost acknowledged writes.
	Lineage(ctx context.Context) (string, error)
}

// Update changes a string that others may be changing too, and loses none of their bytes.
//
// If Rewrite is set and the string still starts with Old, or is still absent if Old
// is empty, that start becomes New. Otherwise Added is appended. A string that ends up empty is deleted, and
// any other lasts at least until ExpireAt.
type Update struct {
	Name     string
	Rewrite  bool
	Old, New []byte
	Added    []byte
	ExpireAt int64
}

// Push appends items to a list, and sets when the list expires.
type Push struct {
	Name     string
	Items    []string
	ExpireAt int64
}

// Span is a list's items from Start up to, and not including, End.
type Span struct {
	Name       string
	Start, End int64
}

// Item is a value in a list.
type Item struct{ Name, Value string }

// Lookup is some fields of a hash.
type Lookup struct {
	Name   string
	Fields []string
}

// Never is the expiry of a field that has none.
const Never = 1<<63 - 1

// Mode says how a HashWrite treats what the hash already holds.
type Mode string

// The modes. In each, a field that would expire in the past is not written.
const (
	// Raise adds fields and lengthens their expiries, and shortens none.
	Raise Mode = "raise"
	// Overwrite sets the given fields' expiries, and deletes those whose time is past.
	Overwrite Mode = "overwrite"
)

// Group is fields that expire together. Their value is "1".
type Group struct {
	ExpireAt int64
	Fields   []string
}

// HashWrite changes one hash. No field is in two of its groups.
type HashWrite struct {
	Name   string
	Mode   Mode
	Groups []Group
	// Fence may be nil. Neighbours in a batch that share one travel together.
	Fence *Fence
}

// Fence keeps a write that was delayed from landing on top of a later one. A
// write is refused once a higher Token has been seen for its hash, even by a
// write that changed nothing, or once its Deadline has passed.
type Fence struct {
	// Name is shared by all the writes that could race for a hash.
	Name string
	// Token is compared as text.
	Token string
	// Deadline is at most FenceSpan ahead.
	Deadline time.Time
}

// FenceSpan is the longest that a fenced write may take. A token is remembered
// twice as long, which leaves as much again for the clocks to differ.
const FenceSpan = 30 * time.Second

// ErrFenced says that a Fence refused a write.
var ErrFenced = errors.New("a write was refused because a later writer has taken over, or because it took over 30 s or the clocks differ by as much")
