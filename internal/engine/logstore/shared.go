package logstore

import (
	"context"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// sharedList has the keys of identities that Append found to be shared by strangers, until
// they are blocked. Workers have no right to change the catalog, so they leave them here.
const sharedList = "shared:v1"

func (w *indexWriter) addShared(key identity.Key) {
	w.shared = append(w.shared, store.Push{Name: sharedList, Items: []string{string(key[:])}, ExpireAt: w.logs.expiry(w.logs.Now().UnixMilli())})
}

// BlockShared passes on changes that block the identities which have turned out to be shared
// by strangers, if there are any, and forgets those identities once apply has succeeded.
func (l *Logs) BlockShared(ctx context.Context, snapshot *catalog.Snapshot, apply func(context.Context, ...catalog.Change) error) error {
	listed, err := l.store.Items(ctx, []store.Span{{Name: sharedList, End: catalog.MaxErased}})
	if err != nil || len(listed[0]) == 0 {
		return err
	}
	var keys []identity.Key
	var items []store.Item
	for _, item := range slices.Compact(slices.Sorted(slices.Values(listed[0]))) {
		items = append(items, store.Item{Name: sharedList, Value: item})
		if len(item) == identity.KeySize {
			keys = append(keys, identity.Set(item).At(0))
		}
	}
	if err := l.blockUnknown(ctx, snapshot, keys, catalog.Shared, apply); err != nil {
		return err
	}
	return l.store.Remove(ctx, items)
}

// BlockPlaceholders is BlockShared for placeholders that have a log. Only release 0.1.0 counted them.
func (l *Logs) BlockPlaceholders(ctx context.Context, snapshot *catalog.Snapshot, placeholders []identity.Key, apply func(context.Context, ...catalog.Change) error) error {
	stored, err := l.store.Get(ctx, identity.Names(logPrefix, placeholders))
	if err != nil {
		return err
	}
	var keys []identity.Key
	for i, data := range stored {
		if len(data) > 0 {
			keys = append(keys, placeholders[i])
		}
	}
	return l.blockUnknown(ctx, snapshot, keys, catalog.Placeholder, apply)
}

// blockUnknown blocks those of some identities that nobody has blocked or unblocked yet.
func (l *Logs) blockUnknown(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key, why catalog.Cause, apply func(context.Context, ...catalog.Change) error) error {
	keys = slices.DeleteFunc(keys, func(key identity.Key) bool { return snapshot.Identity(key).Block != catalog.NeverBlocked })
	if len(keys) == 0 {
		return nil
	}
	removal, err := l.PlanRemoval(ctx, snapshot, catalog.Change{Kind: catalog.Block, Identities: keys, Cause: why})
	if err != nil {
		return err
	}
	return apply(ctx, removal.Changes...)
}

// Removal is an erasure or a block that is ready to be made.
type Removal struct {
	Changes []catalog.Change
	// Impressions is how many the identities are taken off, each counted once.
	Impressions int
}

// PlanRemoval completes an Erase or Block change from what the identities' logs hold. It changes nothing.
func (l *Logs) PlanRemoval(ctx context.Context, snapshot *catalog.Snapshot, change catalog.Change) (Removal, error) {
	var removal Removal
	full, seen := false, map[logformat.Fact]bool{}
	// A full log takes about a megabyte.
	for keys := range slices.Chunk(change.Identities, 50) {
		history, err := l.ReadOwn(ctx, snapshot, keys)
		if err != nil {
			return removal, err
		}
		for _, key := range keys {
			log, n := history.Logs[key], 0
			for i := range history.Impressions(key) {
				n++
				// Only an impression with several identities can come twice.
				if !seen[i.Fact()] {
					removal.Impressions++
				}
				if i.Identities.Len() > 1 && len(change.Identities) > 1 {
					seen[i.Fact()] = true
				}
			}
			full = full || n >= logformat.MaxImpressions
			if change.Kind == catalog.Erase {
				// An impression is dated by its producer's clock, which may be ahead of ours.
				change.UpTo = max(change.UpTo, log.Newest())
			}
		}
	}
	if change.UpTo < l.Now().UnixMilli() {
		change.UpTo = 0
	}
	removal.Changes = []catalog.Change{change}
	// A full log no longer names everyone whose caps rest on it.
	if full && change.Kind == catalog.Block {
		removal.Changes = append(removal.Changes, catalog.Change{Kind: catalog.Repair})
	}
	return removal, nil
}
