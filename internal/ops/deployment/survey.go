package deployment

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/capline/pkg/store"
)

// ErrRefused is wrapped by the error for a store that this program must not use. Trying again does not help.
var ErrRefused = errors.New("the store is refused")

// errChanged says that a record was written or lost since it was read.
var errChanged = errors.New("the store's record has changed meanwhile")

// Store is a store that holds a deployment's record.
type Store struct {
	store store.Sharded
	owner string
	// names has one for each slot. A shard's copy of the record is in its lowest.
	names []string
}

// NewStore returns a store as the deployment with a topic prefix sees it.
func NewStore(s store.Sharded, owner string) *Store { return &Store{s, owner, s.SlotNames(recordName)} }

// Survey is one store at one moment.
type Survey struct {
	Shards []store.Shard
	// Record is the first shard's copy, which is written first. It is nil if that is gone.
	Record *Record

	of *Store
	// stored and copies have an element for each shard. A copy is nil if it is gone, and zero if it is a blank.
	stored [][]byte
	copies []*Record
	// blankGone says that CheckBlanks has found a slot empty.
	blankGone bool
}

// Survey asks the servers who they are, and then for the record.
func (s *Store) Survey(ctx context.Context) (*Survey, error) {
	shards, err := s.store.Shards(ctx)
	if err != nil {
		return nil, err
	}
	return s.read(ctx, shards)
}

func (s *Store) read(ctx context.Context, shards []store.Shard) (_ *Survey, err error) {
	v := &Survey{Shards: shards, of: s, copies: make([]*Record, len(shards))}
	if v.stored, err = s.store.Get(ctx, v.names()); err != nil {
		return nil, err
	}
	for i, data := range v.stored {
		var r Record
		unreadable := json.Unmarshal(data, &r) != nil
		switch {
		case r.V > recordVersion:
			return nil, fmt.Errorf("%w: the record in %s is of a later release of Capline: upgrade this program", ErrRefused, shards[i].Address)
		case unreadable || i == 0 && r.V == 0:
			continue
		case r.V > 0 && r.Owner != s.owner:
			return nil, fmt.Errorf("%w: %s belongs to the deployment with CAPLINE_TOPIC_PREFIX=%s, and two would delete each other's caps: give %s a Valkey of its own, or empty this one if the other is gone",
				ErrRefused, shards[i].Address, r.Owner, s.owner)
		}
		v.copies[i] = &r
	}
	v.Record = v.copies[0]
	return v, nil
}

func (v *Survey) names() []string {
	names := make([]string, len(v.Shards))
	for i, shard := range v.Shards {
		names[i] = v.of.names[shard.FirstSlot]
	}
	return names
}

// recorded returns a shard as the record has it, if it does.
func (v *Survey) recorded(shard store.Shard) (Server, bool) {
	if v.Record != nil {
		for _, server := range v.Record.Servers {
			// Started is the difference of two clocks that tick apart.
			if server.ID == shard.ID && max(server.Started-shard.Started, shard.Started-server.Started) <= 2 {
				return server, true
			}
		}
	}
	return Server{ID: shard.ID, Started: shard.Started}, false
}

// Loss says why the store holds less than its record claims, or nothing if it does not.
func (v *Survey) Loss() Cause {
	if v.blankGone || slices.Contains(v.copies, nil) {
		return Emptied
	}
	known := 0
	for _, shard := range v.Shards {
		server, ok := v.recorded(shard)
		if shard.Evicted > 0 && shard.Evicted != server.Evicted {
			return Evicted
		}
		if ok {
			known++
		}
	}
	// A server that only comes, or only goes, has taken or handed over slots.
	if known < len(v.Shards) && known < len(v.Record.Servers) {
		return Replaced
	}
	return v.Record.Reported
}

// Holds returns the position up to which every shard is complete.
func (v *Survey) Holds() Position {
	if loss := v.Loss(); loss != "" && loss != Replaced || v.Record.Reported != "" {
		return Position{}
	}
	return slices.MinFunc(v.copies, func(a, b *Record) int { return int(a.Complete.Sequence - b.Complete.Sequence) }).Complete
}

// Evicting returns an error if a server is set to drop keys.
func (v *Survey) Evicting() error {
	for _, shard := range v.Shards {
		if shard.MayEvict {
			return fmt.Errorf("the maxmemory-policy of %s drops logs and caps when it is full: set it to noeviction", shard.Address)
		}
	}
	return nil
}

func (v *Survey) slots() (hash uint64) {
	for _, shard := range v.Shards {
		hash ^= shard.Slots
	}
	return hash
}

// CheckBlanks has Loss look at every slot, if any have moved since the record
// was written. A shard that was emptied may have been given a new lowest slot.
func (v *Survey) CheckBlanks(ctx context.Context) error {
	if v.Record == nil || v.Record.Slots == v.slots() {
		return nil
	}
	stored, err := v.of.store.Get(ctx, v.of.names)
	v.blankGone = slices.ContainsFunc(stored, func(data []byte) bool { return data == nil })
	return err
}

// fillBlanks leaves out the shards' lowest slots, where a blank could hide a new loss.
func (v *Survey) fillBlanks(ctx context.Context) error {
	lowest := v.names()
	var swaps []store.Swap
	for _, name := range v.of.names {
		if !slices.Contains(lowest, name) {
			swaps = append(swaps, store.Swap{Name: name, New: blank})
		}
	}
	_, err := v.of.store.Swap(ctx, swaps) // A slot may still have an old copy, which does as well.
	return err
}

// complete returns a record with what is particular to this store.
func (v *Survey) complete(r Record) *Record {
	r.V, r.Owner, r.Servers, r.Slots = recordVersion, v.of.owner, nil, v.slots()
	for _, shard := range v.Shards {
		server, _ := v.recorded(shard)
		server.Evicted = shard.Evicted
		r.Servers = append(r.Servers, server)
	}
	return &r
}

// Has reports whether every shard has a record as Write would leave it.
func (v *Survey) Has(r Record) bool {
	data := v.complete(r).encode()
	return !slices.ContainsFunc(v.stored, func(stored []byte) bool { return !bytes.Equal(stored, data) })
}

// Write gives each shard a record, unless its copy has changed since the survey.
func (v *Survey) Write(ctx context.Context, r Record) error {
	data := v.complete(r).encode()
	swaps := make([]store.Swap, len(v.Shards))
	for i, name := range v.names() {
		swaps[i] = store.Swap{Name: name, Old: v.stored[i], New: data}
	}
	// The first shard decides between writers, and has a restore before the others lose the sign of its cause.
	for _, some := range [][]store.Swap{swaps[:1], swaps[1:]} {
		switch done, err := v.of.store.Swap(ctx, some); {
		case err != nil:
			return err
		case !done:
			return errChanged
		}
	}
	if loss := v.Loss(); loss == Emptied || loss == Evicted || loss == Replaced && v.Holds().IsZero() {
		return v.fillBlanks(ctx)
	}
	return nil
}
