package identity

import (
	"iter"
	"slices"
	"strings"
)

// MaxPerImpression is the most keys that one impression may carry.
const MaxPerImpression = 16

// Set is the keys that arrived together on one impression, without order or
// repeats. It is comparable, so it can key a map. The zero Set is empty.
//
// Its bytes are its keys in ascending order, back to back.
type Set string

// NewSet returns the set of the given keys.
func NewSet(keys ...Key) Set {
	var scratch [MaxPerImpression]Key
	sorted := append(scratch[:0], keys...)
	slices.SortFunc(sorted, Key.Compare)
	sorted = slices.Compact(sorted)

	var b strings.Builder
	b.Grow(len(sorted) * KeySize)
	for i := range sorted {
		b.Write(sorted[i][:])
	}
	return Set(b.String())
}

// Len is the number of keys in the set.
func (s Set) Len() int { return len(s) / KeySize }

// At returns the i-th key in ascending order.
func (s Set) At(i int) (k Key) {
	copy(k[:], s[i*KeySize:(i+1)*KeySize])
	return k
}

// All yields the keys in ascending order.
func (s Set) All() iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for i := range s.Len() {
			if !yield(s.At(i)) {
				return
			}
		}
	}
}

// Has reports whether key is in the set.
func (s Set) Has(key Key) bool {
	for k := range s.All() {
		if k == key {
			return true
		}
	}
	return false
}

// Includes reports whether every key of other is in the set.
func (s Set) Includes(other Set) bool {
	for k := range other.All() {
		if !s.Has(k) {
			return false
		}
	}
	return true
}

// Without returns the set less the keys for which drop is true.
func (s Set) Without(drop func(Key) bool) Set {
	for i := s.Len() - 1; i >= 0; i-- {
		if drop(s.At(i)) {
			s = s[:i*KeySize] + s[(i+1)*KeySize:]
		}
	}
	return s
}
