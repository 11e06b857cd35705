package store

import (
	"context"
	_ "embed"
	"maps"
	"slices"
	"strconv"

	"github.com/valkey-io/valkey-go"
)

// Counters is hashes of numbers that many writers add to.
type Counters interface {
	// Increment is not safe to repeat: it adds again.
	Increment(ctx context.Context, increments []Increment) error
	// Counts returns the numbers in each hash.
	Counts(ctx context.Context, names []string) ([]map[string]int64, error)
}

// Increment adds to some fields of a hash, and sets when the hash expires.
type Increment struct {
	Name string
	By   map[string]int64
	// MaxFields bounds the hash. Once it has that many, new fields are left out.
	MaxFields int
	ExpireAt  int64
}

//go:embed counters.lua
var countersSource string

var countersScript = newScript(countersSource)

// Increment implements Counters.
func (v *Valkey) Increment(ctx context.Context, increments []Increment) error {
	calls := make([]scriptCall, len(increments))
	for i, inc := range increments {
		args := []string{strconv.Itoa(inc.MaxFields), strconv.FormatInt(inc.ExpireAt, 10)}
		for _, field := range slices.Sorted(maps.Keys(inc.By)) {
			args = append(args, field, strconv.FormatInt(inc.By[field], 10))
		}
		calls[i] = scriptCall{[]string{inc.Name}, args}
	}
	return v.run(ctx, countersScript, calls)
}

// Counts implements Counters.
func (v *Valkey) Counts(ctx context.Context, names []string) ([]map[string]int64, error) {
	return collect(ctx, v, names,
		func(name string) valkey.Completed { return v.client.B().Hgetall().Key(name).Build() },
		valkey.ValkeyResult.AsIntMap)
}

// Increment implements Counters.
func (m *Memory) Increment(_ context.Context, increments []Increment) error {
	now := m.lock()
	defer m.mu.Unlock()
	for _, inc := range increments {
		counts := m.counters.get(inc.Name, now).value
		if counts == nil {
			counts = map[string]int64{}
		}
		for _, field := range slices.Sorted(maps.Keys(inc.By)) {
			if _, held := counts[field]; held || len(counts) < inc.MaxFields {
				counts[field] += inc.By[field]
			}
		}
		m.counters[inc.Name] = expiring[map[string]int64]{counts, inc.ExpireAt}
	}
	return nil
}

// Counts implements Counters.
func (m *Memory) Counts(_ context.Context, names []string) ([]map[string]int64, error) {
	return answer(m, names, func(name string, now int64) map[string]int64 { return maps.Clone(m.counters.get(name, now).value) })
}
