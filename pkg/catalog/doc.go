// Package catalog holds policies and packages. It does no I/O.
//
// The catalog is the fold of a list of changes. A [Snapshot] is the catalog at
// one [Revision] of that list; it never changes, and [Snapshot.Apply] returns
// the next one. A snapshot remembers which labels each package had when,
// because an impression keeps the labels of its own time. It also remembers
// which identities were erased or blocked, so that `capline replay` does not bring them back.
package catalog
