package store

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/valkey-io/valkey-go"
	"github.com/zeebo/xxh3"
)

// Sharded is a Store that tells of its servers, by which it can be found to have lost data.
type Sharded interface {
	Store
	// Shards describes each server that takes writes, ordered by FirstSlot. It fails unless they serve every slot.
	Shards(ctx context.Context) ([]Shard, error)
	// SlotNames returns a name in each slot, all with the prefix. Only a cluster has more than one slot.
	SlotNames(prefix string) []string
	// Swap reports whether every string now holds its New.
	Swap(ctx context.Context, swaps []Swap) (bool, error)
	// Prolong lengthens the lives of strings and lists, and shortens none.
	Prolong(ctx context.Context, expiries []Expiry) error
}

// Shard is a server that takes writes.
type Shard struct {
	Address string
	// ID changes when the server restarts or is promoted. Where the server does not tell of
	// that, Started is when it started, in Unix seconds and give or take one. Otherwise it is 0.
	ID      string
	Started int64
	// Evicted counts the keys that it has dropped to make room, and MayEvict says that it is set to.
	Evicted  int64
	MayEvict bool
	// FirstSlot is its lowest slot, and Slots a hash of them all.
	FirstSlot int
	Slots     uint64
}

// Swap sets a string that holds Old, or that is absent if Old is empty. The string never expires.
type Swap struct {
	Name     string
	Old, New []byte
}

// Expiry is when a string or a list expires.
type Expiry struct {
	Name     string
	ExpireAt int64
}

// Shards implements Sharded.
func (v *Valkey) Shards(ctx context.Context) ([]Shard, error) {
	primaries, err := v.primaries(ctx, "server", "memory", "replication", "stats")
	shards := make([]Shard, len(primaries))
	for i, s := range primaries {
		policy := s.Info["maxmemory_policy"]
		// A promotion sets the second replication id. The first also changes when a first replica joins.
		id := s.Info["run_id"] + s.Info["master_replid2"] + s.Info["process_id"]
		if v.kvrocks {
			id = v.kvrocksProcess(s)
		}
		shards[i] = Shard{
			Address: s.Address, ID: strconv.FormatUint(xxh3.HashString(id), 16),
			Evicted: int64(s.Number("evicted_keys")), MayEvict: policy != "" && policy != "noeviction",
			FirstSlot: int(s.slots.TrailingZeroBits()), Slots: xxh3.Hash(s.slots.Bytes()),
		}
		if s.Info["run_id"] == "" {
			shards[i].Started = s.started()
		}
	}
	slices.SortFunc(shards, func(a, b Shard) int { return a.FirstSlot - b.FirstSlot })
	return shards, err
}

// slotTags has a hash tag for each slot of a cluster: the lowest number that falls in it.
var slotTags struct {
	once sync.Once
	tags [slotCount]string
}

// SlotNames implements Sharded.
func (v *Valkey) SlotNames(prefix string) []string {
	if !v.cluster {
		return []string{prefix}
	}
	slotTags.once.Do(func() {
		for n, left := 0, slotCount; left > 0; n++ {
			tag := "{" + strconv.Itoa(n) + "}"
			if command := v.client.B().Get().Key(tag).Build(); slotTags.tags[command.Slot()] == "" {
				slotTags.tags[command.Slot()] = tag
				left--
			}
		}
	})
	names := make([]string, slotCount)
	for slot := range names {
		names[slot] = prefix + ":" + slotTags.tags[slot]
	}
	return names
}

const swapSource = `local held = redis.call('GET', KEYS[1]) or ''
if held == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2]) elseif held ~= ARGV[2] then return 0 end
return 1`

// Swap implements Sharded.
func (v *Valkey) Swap(ctx context.Context, swaps []Swap) (bool, error) {
	done, err := collect(ctx, v, swaps, func(s Swap) valkey.Completed {
		return v.client.B().Eval().Script(swapSource).Numkeys(1).Key(s.Name).Arg(string(s.Old), string(s.New)).Build()
	}, valkey.ValkeyResult.AsBool)
	return err == nil && !slices.Contains(done, false), err
}

var prolongScript = newScript(`if redis.call('EXPIRETIME', KEYS[1]) < tonumber(ARGV[1]) then redis.call('EXPIREAT', KEYS[1], ARGV[1]) end
return 0`)

// Prolong implements Sharded.
func (v *Valkey) Prolong(ctx context.Context, expiries []Expiry) error {
	calls := make([]scriptCall, len(expiries))
	for i, e := range expiries {
		calls[i] = scriptCall{[]string{e.Name}, []string{strconv.FormatInt(e.ExpireAt, 10)}}
	}
	return v.run(ctx, prolongScript, calls)
}

// Shards implements Sharded.
func (*Memory) Shards(context.Context) ([]Shard, error) {
	return []Shard{{Address: "memory", ID: "memory"}}, nil
}

// SlotNames implements Sharded.
func (*Memory) SlotNames(prefix string) []string { return []string{prefix} }

// Swap implements Sharded.
func (m *Memory) Swap(_ context.Context, swaps []Swap) (bool, error) {
	done, err := answer(m, swaps, func(s Swap, now int64) bool {
		if bytes.Equal(m.strings.get(s.Name, now).value, s.Old) {
			m.strings[s.Name] = expiring[[]byte]{bytes.Clone(s.New), math.MaxInt64}
		}
		return bytes.Equal(m.strings[s.Name].value, s.New)
	})
	return !slices.Contains(done, false), err
}

// Prolong implements Sharded.
func (m *Memory) Prolong(_ context.Context, expiries []Expiry) error {
	now := m.lock()
	defer m.mu.Unlock()
	for _, e := range expiries {
		m.strings.prolong(e, now)
		m.lists.prolong(e, now)
	}
	return nil
}

func (t table[T]) prolong(e Expiry, now int64) {
	if held := t.get(e.Name, now); held.expireAt > now {
		t[e.Name] = expiring[T]{held.value, max(held.expireAt, e.ExpireAt)}
	}
}
