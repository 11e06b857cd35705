package store

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Memory is a Store in this process, for `capline dev` and for tests.
type Memory struct {
	now func() time.Time

	mu       sync.Mutex
	strings  table[[]byte]
	lists    table[[]string]
	fences   table[string]
	counters table[map[string]int64]
	// hashes holds each field's expiry. A sorted set is kept as one too.
	hashes map[string]map[string]int64
}

// NewMemory returns an empty store whose values expire by the given clock.
func NewMemory(now func() time.Time) *Memory {
	return &Memory{now: now, strings: table[[]byte]{}, lists: table[[]string]{}, fences: table[string]{}, counters: table[map[string]int64]{}, hashes: map[string]map[string]int64{}}
}

type expiring[T any] struct {
	value    T
	expireAt int64
}

type table[T any] map[string]expiring[T]

// get frees a value that it finds expired. Nothing else does.
func (t table[T]) get(name string, now int64) expiring[T] {
	if t[name].expireAt <= now {
		delete(t, name)
	}
	return t[name]
}

// lock takes the store and returns the time.
func (m *Memory) lock() (now int64) {
	m.mu.Lock()
	return m.now().Unix()
}

// answer gives one result for each element.
func answer[E, R any](m *Memory, elements []E, result func(e E, now int64) R) ([]R, error) {
	now := m.lock()
	defer m.mu.Unlock()
	results := make([]R, len(elements))
	for i, e := range elements {
		results[i] = result(e, now)
	}
	return results, nil
}

// Get implements Store.
func (m *Memory) Get(_ context.Context, names []string) ([][]byte, error) {
	return answer(m, names, func(name string, now int64) []byte { return m.strings.get(name, now).value })
}

// Put implements Store.
func (m *Memory) Put(_ context.Context, name string, value []byte, expireAt int64) error {
	m.lock()
	defer m.mu.Unlock()
	m.strings[name] = expiring[[]byte]{bytes.Clone(value), expireAt}
	return nil
}

// Update implements Store.
func (m *Memory) Update(_ context.Context, updates []Update) ([]bool, error) {
	return answer(m, updates, func(u Update, now int64) (exact bool) {
		s := m.strings.get(u.Name, now)
		if rest, unchanged := bytes.CutPrefix(s.value, u.Old); u.Rewrite && unchanged && (len(u.Old) > 0 || len(rest) == 0) {
			s.value, exact = slices.Concat(u.New, rest), len(rest) == 0
		} else {
			s.value = slices.Concat(s.value, u.Added)
		}
		// A caller's names may be cut from one large string, which the map would keep alive.
		m.strings[strings.Clone(u.Name)] = expiring[[]byte]{s.value, max(s.expireAt, u.ExpireAt)}
		if len(s.value) == 0 {
			delete(m.strings, u.Name)
		}
		return exact
	})
}

// Push implements Store.
func (m *Memory) Push(_ context.Context, pushes []Push) error {
	now := m.lock()
	defer m.mu.Unlock()
	for _, p := range pushes {
		m.lists[p.Name] = expiring[[]string]{append(m.lists.get(p.Name, now).value, p.Items...), p.ExpireAt}
	}
	return nil
}

// Lengths implements Store.
func (m *Memory) Lengths(_ context.Context, names []string) ([]int64, error) {
	return answer(m, names, func(name string, now int64) int64 { return int64(len(m.lists.get(name, now).value)) })
}

// Items implements Store.
func (m *Memory) Items(_ context.Context, spans []Span) ([][]string, error) {
	return answer(m, spans, func(s Span, now int64) []string {
		items := m.lists.get(s.Name, now).value
		n := int64(len(items))
		return slices.Clone(items[min(s.Start, n):min(s.End, n)])
	})
}

// Remove implements Store.
func (m *Memory) Remove(_ context.Context, items []Item) error {
	now := m.lock()
	defer m.mu.Unlock()
	for _, item := range items {
		list := m.lists.get(item.Name, now)
		list.value = slices.DeleteFunc(list.value, func(value string) bool { return value == item.Value })
		if m.lists[item.Name] = list; len(list.value) == 0 {
			delete(m.lists, item.Name)
		}
	}
	return nil
}

// hash returns a hash's live fields, or nil.
func (m *Memory) hash(name string, now int64) map[string]int64 {
	maps.DeleteFunc(m.hashes[name], func(_ string, expireAt int64) bool { return expireAt <= now })
	if len(m.hashes[name]) == 0 {
		delete(m.hashes, name)
	}
	return m.hashes[name]
}

func (m *Memory) hashToWrite(name string, now int64) map[string]int64 {
	if m.hash(name, now) == nil {
		m.hashes[strings.Clone(name)] = map[string]int64{}
	}
	return m.hashes[name]
}

// pass lets a write through its fence, which may be nil.
func (m *Memory) pass(f *Fence, now int64) error {
	if f == nil {
		return nil
	}
	if now > f.Deadline.Unix() || m.fences.get(f.Name, now).value > f.Token {
		return ErrFenced
	}
	m.fences[f.Name] = expiring[string]{f.Token, now + int64(2*FenceSpan.Seconds())}
	return nil
}

// WriteHashes implements Store.
func (m *Memory) WriteHashes(_ context.Context, writes []HashWrite) error {
	now := m.lock()
	defer m.mu.Unlock()
	for _, w := range writes {
		if err := m.pass(w.Fence, now); err != nil {
			return err
		}
		hash := m.hashToWrite(w.Name, now)
		for _, g := range w.Groups {
			for _, field := range g.Fields {
				if w.Mode != Raise || hash[field] < g.ExpireAt {
					hash[field] = g.ExpireAt
				}
			}
		}
	}
	return nil
}

// Sizes implements Store.
func (m *Memory) Sizes(_ context.Context, names []string) ([]int64, error) {
	return answer(m, names, func(name string, now int64) int64 { return int64(len(m.hash(name, now))) })
}

// Fields implements Store.
func (m *Memory) Fields(_ context.Context, names []string) ([][]string, error) {
	return answer(m, names, func(name string, now int64) []string { return slices.Sorted(maps.Keys(m.hash(name, now))) })
}

// Expiries implements Store.
func (m *Memory) Expiries(_ context.Context, lookups []Lookup) ([][]int64, error) {
	return answer(m, lookups, func(l Lookup, now int64) []int64 {
		hash, expiries := m.hash(l.Name, now), make([]int64, len(l.Fields))
		for i, field := range l.Fields {
			expiries[i] = hash[field]
		}
		return expiries
	})
}

// Scan implements Store.
func (m *Memory) Scan(_ context.Context, prefix string, found func(names []string)) error {
	now := m.lock()
	names := slices.Concat(slices.Collect(maps.Keys(m.strings)), slices.Collect(maps.Keys(m.lists)), slices.Collect(maps.Keys(m.hashes)))
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) ||
			m.strings.get(name, now).value == nil && m.lists.get(name, now).value == nil && m.hash(name, now) == nil
	})
	m.mu.Unlock()
	found(names)
	return nil
}

// Lineage is empty: the store loses nothing while its process lives.
func (*Memory) Lineage(context.Context) (string, error) { return "", nil }
