package exposure

import (
	"context"
	"maps"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// Redact returns an impression's identities, less those whose erasure covers its time.
func Redact(snapshot *catalog.Snapshot, identities identity.Set, at int64) identity.Set {
	if !snapshot.HasErasures() {
		return identities
	}
	return identities.Without(func(key identity.Key) bool {
		upTo, erased := snapshot.ErasedUpTo(key)
		return erased && at <= upTo
	})
}

func redactAll(snapshot *catalog.Snapshot, impressions []Impression) []Impression {
	if !snapshot.HasErasures() {
		return impressions
	}
	impressions = slices.Clone(impressions)
	for n, i := range impressions {
		impressions[n].Identities = Redact(snapshot, i.Identities, i.At)
	}
	return impressions
}

// namesErased reports whether any identity in the sets was ever erased.
func namesErased(snapshot *catalog.Snapshot, sets ...identity.Set) bool {
	return snapshot.HasErasures() && slices.ContainsFunc(sets, func(set identity.Set) bool { return Redact(snapshot, set, 0) != set })
}

// Announce has some identities' cap state recomputed. It returns once that is certain to happen.
type Announce func(ctx context.Context, keys []identity.Key) error

// Erase removes from the store what a snapshot says is erased of some
// identities: their logs, their place in the index, and their mention in others'
// logs. Readers already leave all that out. Those others may lose caps that
// rested on the erased impressions, so Erase announces everyone concerned.
//
// It is safe to repeat: an identity's own log, which names the others, goes last.
func (l *Logs) Erase(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key, announce Announce) error {
	logs, err := l.store.Get(ctx, identity.Names(logPrefix, keys))
	if err != nil {
		return err
	}
	var d draft
	t := traces{index: l.newIndexWriter(), concerned: map[identity.Key]bool{}, listed: map[store.Item]bool{}}
	for i, data := range logs {
		_ = d.load(keys[i], data) // An unreadable log names nobody, and scrub deletes it.
		t.find(snapshot, &d)
	}
	if len(t.concerned) == 0 {
		return l.scrub(ctx, snapshot, keys)
	}
	everyone := slices.SortedFunc(maps.Keys(t.concerned), identity.Key.Compare)
	others := slices.DeleteFunc(slices.Clone(everyone), func(key identity.Key) bool { return slices.Contains(keys, key) })
	for _, step := range []func() error{
		func() error { return announce(ctx, everyone) },
		func() error { return t.index.flush(ctx) },
		func() error { return l.scrub(ctx, snapshot, others) },
		func() error { return l.store.Remove(ctx, slices.Collect(maps.Keys(t.listed))) },
		func() error { return l.reindex(ctx, snapshot, everyone) },
		func() error { return l.scrub(ctx, snapshot, keys) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// traces is what erased impressions have left outside the logs that hold them.
type traces struct {
	// concerned may have caps that rest on them.
	concerned map[identity.Key]bool
	// listed is their erased identities' items in the index.
	listed map[store.Item]bool
	// index gets a new anchor for each that loses its own.
	index *indexWriter
}

func (t *traces) find(snapshot *catalog.Snapshot, d *draft) {
	found := false
	for i := range d.entries {
		e := &d.entries[i]
		set := d.setOf(e)
		remaining := Redact(snapshot, set, e.at)
		if remaining == set {
			continue
		}
		found = true
		for key := range set.Without(remaining.Has).All() {
			t.listed[store.Item{Name: listOf(e.pkg, e.at, key).name(), Value: string(key[:])}] = true
		}
		if remaining != "" && Anchor(remaining) != Anchor(set) {
			t.index.add(e.pkg, e.at, remaining, 0)
		}
	}
	if !found {
		return
	}
	// The log's later impressions counted the erased ones too.
	for _, set := range d.sets.values {
		for key := range set.All() {
			t.concerned[key] = true
		}
	}
}

// reindex gives erased identities their places back for impressions that came after the erasure.
func (l *Logs) reindex(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key) error {
	h := newHistory(0)
	for _, key := range keys {
		if _, erased := snapshot.ErasedUpTo(key); erased {
			h.place(key)
		}
	}
	if err := l.fill(ctx, snapshot, h, nil); err != nil {
		return err
	}
	index := l.newIndexWriter()
	for i := range h.Impressions(h.keys...) {
		index.add(i.Package, i.At, i.Identities, 0)
	}
	return index.flush(ctx)
}

// scrub rewrites logs until none of them holds anything that is erased. A
// rewrite is lost when another writer's comes first, so it looks again.
func (l *Logs) scrub(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key) error {
	var d draft
	for len(keys) > 0 {
		names := identity.Names(logPrefix, keys)
		logs, err := l.store.Get(ctx, names)
		if err != nil {
			return err
		}
		var updates []store.Update
		var again []identity.Key
		for i, data := range logs {
			_, erased := snapshot.ErasedUpTo(keys[i])
			if unreadable := d.load(keys[i], data) != nil; d.redact(snapshot) || unreadable && erased {
				d.entries = slices.DeleteFunc(d.entries, func(e entry) bool { return !e.stays() })
				l.settle(&d, l.oldest())
				updates = append(updates, store.Update{Name: names[i], Rewrite: true, Old: data, New: d.encode(false), ExpireAt: l.expiry(d.newest())})
				again = append(again, keys[i])
			}
		}
		if _, err := l.store.Update(ctx, updates); err != nil {
			return err
		}
		keys = again
	}
	return nil
}

// HonourErasures finishes a batch that may have raced with an erasure. The
// snapshot must have been synced after the batch was appended: either it has the
// erasure, or the erasure's own sweep comes after the batch.
func (l *Logs) HonourErasures(ctx context.Context, snapshot *catalog.Snapshot, a *Appended, announce Announce) error {
	var keys []identity.Key
	index := l.newIndexWriter()
	for _, i := range a.impressions {
		if !namesErased(snapshot, i.Identities) {
			continue
		}
		remaining := Redact(snapshot, i.Identities, i.At)
		if remaining != i.Identities {
			keys = slices.AppendSeq(keys, i.Identities.All())
		}
		// The erasure may have taken the anchor out of the index after Append relied on it.
		if remaining != "" {
			index.add(i.Package, i.At, remaining, 0)
		}
	}
	if err := index.flush(ctx); err != nil || len(keys) == 0 {
		return err
	}
	slices.SortFunc(keys, identity.Key.Compare)
	return l.Erase(ctx, snapshot, slices.Compact(keys), announce)
}
