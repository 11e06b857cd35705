package logstore

import (
	"context"
	"maps"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// Recompute has some identities' cap state recomputed. It returns once that is certain to happen.
type Recompute func(ctx context.Context, keys []identity.Key) error

// Erase removes from the store what a snapshot says is erased or blocked of some
// identities: their logs, their items in the index, and their mention in others'
// logs. Readers already leave all that out. Those others may lose caps that
// rested on the erased impressions, so Erase has everyone concerned recomputed.
//
// It is safe to repeat: an identity's own log, which names the others, goes last.
func (l *Logs) Erase(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key, recompute Recompute) error {
	logs := newFetched(keys)
	if err := l.fetchWhole(ctx, logs); err != nil {
		return err
	}
	var d logformat.Draft
	t := traces{index: l.newIndexWriter(), concerned: map[identity.Key]bool{}, listed: map[listedUnder]bool{}}
	for _, log := range logs {
		_ = d.Load(log.owner, log.Stored) // An unreadable log names nobody, and scrub deletes it.
		t.find(snapshot, &d)
	}
	if len(t.concerned) == 0 {
		return l.scrub(ctx, snapshot, keys)
	}
	everyone := slices.SortedFunc(maps.Keys(t.concerned), identity.Key.Compare)
	others := slices.DeleteFunc(slices.Clone(everyone), func(key identity.Key) bool { return slices.Contains(keys, key) })
	for _, step := range []func() error{
		func() error { return recompute(ctx, everyone) },
		func() error { return t.index.flush(ctx) },
		func() error { return l.scrub(ctx, snapshot, others) },
		func() error { return l.store.Remove(ctx, l.indexItems(t.listed)) },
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
	// listed is their erased identities, each with the packages that the index may have it under.
	listed map[listedUnder]bool
	// index gets a new anchor for each that loses its own.
	index *indexWriter
}

type listedUnder struct {
	key identity.Key
	pkg catalog.Fingerprint
}

// indexItems covers every week: an impression that an earlier report of it has overtaken is still listed in its first one.
func (l *Logs) indexItems(listed map[listedUnder]bool) (items []store.Item) {
	first, last := l.weeks()
	for under := range listed {
		for week := first; week <= last; week++ {
			list, value := listOf(under.pkg, week*weekMillis, under.key), string(under.key[:])
			items = append(items, store.Item{Name: list.name(), Value: value}, store.Item{Name: list.inShard(under.key).name(), Value: value})
		}
	}
	return items
}

func (t *traces) find(snapshot *catalog.Snapshot, d *logformat.Draft) {
	found := false
	for i := range d.All() {
		set := i.Identities
		i.Identities = logformat.Redact(snapshot, set, i.At)
		if i.Identities == set {
			continue
		}
		found = true
		for key := range set.Without(i.Identities.Has).All() {
			t.listed[listedUnder{key, i.Package}] = true
		}
		switch {
		case i.Identities == "" && snapshot.Identity(logformat.Anchor(set)).Block == catalog.Blocked:
			t.index.addContextOnly(i) // It was still delivered.
		case i.Identities != "" && logformat.Anchor(i.Identities) != logformat.Anchor(set):
			t.index.add(i)
		}
	}
	if !found {
		return
	}
	// The log's later impressions counted the erased ones too.
	for i := range d.All() {
		for key := range i.Identities.All() {
			t.concerned[key] = true
		}
	}
}

// reindex lists erased identities again, for impressions that came after the erasure.
func (l *Logs) reindex(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key) error {
	erased := slices.DeleteFunc(slices.Clone(keys), func(key identity.Key) bool { return !logformat.NamesErased(snapshot, identity.NewSet(key)) })
	history, err := l.ReadOwn(ctx, snapshot, erased)
	if err != nil {
		return err
	}
	index := l.newIndexWriter()
	for i := range history.Impressions(erased...) {
		index.add(i)
	}
	return index.flush(ctx)
}

// EraseAppended finishes a batch that may have raced with an erasure. The
// snapshot must have been synced after the batch was appended: either it has the
// erasure, or the erasure's own sweep comes after the batch.
func (l *Logs) EraseAppended(ctx context.Context, snapshot *catalog.Snapshot, impressions []logformat.Impression, a *Appended, recompute Recompute) error {
	// A seal may have moved an erased identity into a part that the erasure had been through.
	if len(a.sealed) > 0 && snapshot.ErasedSince(a.snapshot.Revision()) {
		if err := l.Erase(ctx, snapshot, a.sealed, recompute); err != nil {
			return err
		}
	}
	var keys []identity.Key
	index := l.newIndexWriter()
	for _, i := range impressions {
		set := i.Identities
		if !logformat.NamesErased(snapshot, set) {
			continue
		}
		i.Identities = logformat.Redact(snapshot, set, i.At)
		if i.Identities != set {
			keys = slices.AppendSeq(keys, set.All())
		}
		// The erasure may have taken the anchor out of the index after Append relied on it.
		if i.Identities != "" {
			index.add(i)
		}
	}
	if err := index.flush(ctx); err != nil || len(keys) == 0 {
		return err
	}
	slices.SortFunc(keys, identity.Key.Compare)
	return l.Erase(ctx, snapshot, slices.Compact(keys), recompute)
}
