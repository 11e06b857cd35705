package logformat

import (
	"iter"
	"math"
	"slices"

	"example.com/capline/pkg/identity"
)

// History is some identities' logs, as they were when read.
type History struct {
	Logs map[identity.Key]*Log
	// Asked is the identities whose caps the history decides: it has their logs,
	// and those of every identity that they have arrived with.
	Asked []identity.Key
}

// Unreadable reports whether an identity's log could not be decoded.
func (h *History) Unreadable(key identity.Key) bool {
	return h.Logs[key] != nil && h.Logs[key].Unreadable
}

// Impressions yields the impressions that carry any of the keys, each once,
// newest first. Keys whose logs the history lacks add nothing.
func (h *History) Impressions(keys ...identity.Key) iter.Seq[Impression] {
	return func(yield func(Impression) bool) {
		var w Walk
		for _, key := range keys {
			if log := h.Logs[key]; log != nil {
				w.Add(log, math.MaxInt64)
			}
		}
		for log, r := w.Next(); r != nil; log, r = w.Next() {
			if i := log.impression(r); i.Identities != "" && !yield(i) {
				return
			}
		}
	}
}

// Decides reports whether an Asked identity's caps can be known: that its own log can
// be read, and so can those of the identities that it has arrived with. If not, the
// history gives only a part of them, and is no reason to lower any.
func (h *History) Decides(key identity.Key) bool {
	for _, set := range h.Logs[key].sets {
		for other := range set.All() {
			if h.Unreadable(other) {
				return false
			}
		}
	}
	return !h.Unreadable(key)
}

// Person returns some Asked identities, and then those that have arrived on one
// impression with any of them. That is one step, never a chain.
func (h *History) Person(keys ...identity.Key) []identity.Key {
	person, seen := slices.Clone(keys), make(map[identity.Key]bool, len(keys))
	for _, key := range keys {
		seen[key] = true
	}
	var last identity.Set
	for i := range h.Impressions(keys...) {
		if i.Identities == last {
			continue
		}
		last = i.Identities
		for key := range last.All() {
			if !seen[key] {
				person, seen[key] = append(person, key), true
			}
		}
	}
	return person
}
