package logstore

import (
	"context"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// Appended is what Append did.
type Appended struct {
	// Outcomes has one for each impression.
	Outcomes []logformat.Outcome
	// Additions has one for each log that the impressions belong in.
	Additions []logformat.Addition
	// Unreadable is the identities whose logs cannot be decoded, and were left as they are.
	Unreadable []identity.Key
	// Size is how many bytes those logs had. The work and the memory follow it,
	// so callers size their next batch by it.
	Size int

	// written has an element for each addition: the log's bytes after all of the
	// batch's writes, or nil if those are not known.
	written [][]byte
}

// Append puts impressions into the index and then into their identities' logs, less the
// identities that are erased, blocked or shared by strangers. Repeating it changes nothing.
func (l *Logs) Append(ctx context.Context, snapshot *catalog.Snapshot, impressions []logformat.Impression) (*Appended, error) {
	b, w, err := l.prepare(ctx, snapshot, impressions)
	if err != nil {
		return nil, err
	}
	return w.Appended, b.write(ctx, w)
}

// Foresee returns the outcome that Append would give an impression now, and writes nothing.
func (l *Logs) Foresee(ctx context.Context, snapshot *catalog.Snapshot, i logformat.Impression) (logformat.Outcome, error) {
	b, w, err := l.prepare(ctx, snapshot, []logformat.Impression{i})
	switch {
	case err != nil:
		return 0, err
	case b.impressions[0].Identities == "":
		return logformat.ContextOnly, nil
	case len(w.Unreadable) > 0:
		return logformat.Unreadable, nil
	}
	return w.Outcomes[0], nil
}

// prepare reads the impressions' logs, and works out what to store.
func (l *Logs) prepare(ctx context.Context, snapshot *catalog.Snapshot, impressions []logformat.Impression) (*batch, writes, error) {
	b := &batch{Logs: l, limits: l.limits(snapshot), impressions: slices.Clone(impressions)}
	for n, i := range impressions {
		b.impressions[n].Identities = logformat.Redact(snapshot, i.Identities, i.At)
	}
	for {
		groups := groupByIdentity(b.impressions)
		names := identity.Names(logPrefix, groups.owners)
		stored, err := l.store.Get(ctx, names)
		if err != nil {
			return nil, writes{}, err
		}
		known := len(b.shared)
		w := b.merge(groups, names, stored)
		if len(b.shared) == known {
			return b, w, nil
		}
		for n := range b.impressions {
			b.impressions[n].Identities = b.impressions[n].Identities.Without(func(key identity.Key) bool { return slices.Contains(b.shared, key) })
		}
	}
}

// batch is the impressions of one Append.
type batch struct {
	*Logs
	limits      logformat.Limits
	impressions []logformat.Impression
	// shared is the identities that were left out because strangers share them.
	shared []identity.Key
}

// writes is what a batch has to store.
type writes struct {
	*Appended
	index   *indexWriter
	updates []store.Update
	// additions has the number of each update's Addition.
	additions []int
}

// merge adds the impressions to the stored logs. If it adds to b.shared, its result is of no use.
func (b *batch) merge(groups groups, names []string, stored [][]byte) writes {
	w := writes{
		Appended: &Appended{Outcomes: make([]logformat.Outcome, len(b.impressions)), Additions: make([]logformat.Addition, 0, len(stored))},
		index:    b.newIndexWriter(), updates: make([]store.Update, 0, len(stored)), additions: make([]int, 0, len(stored)),
	}
	var d logformat.Draft
	for i, owner := range groups.owners {
		if d.Load(owner, stored[i]) != nil {
			w.Unreadable = append(w.Unreadable, owner)
			continue
		}
		// A shared identity's log stays as it is, so that it names everyone whom its block must free.
		if b.isShared(&d, owner) {
			b.shared = append(b.shared, owner)
			continue
		}
		since := groups.addTo(&d, i, b.impressions)
		if b.isShared(&d, owner) {
			w.index.addShared(owner)
		}
		d.Resolve(b.limits)
		d.ToIndex(weekMillis, w.index.add)
		if added := d.EncodeAdded(); added != nil {
			w.updates, w.additions = append(w.updates, b.update(&d, names[i], stored[i], added)), append(w.additions, len(w.Additions))
		}
		w.Additions = append(w.Additions, logformat.Addition{Owner: owner, Since: since, HasDuplicate: d.Outcomes(w.Outcomes)})
		w.Size += len(stored[i])
	}
	w.written = make([][]byte, len(w.Additions))
	return w
}

func (b *batch) isShared(d *logformat.Draft, owner identity.Key) bool {
	return d.Shared() && b.limits.Snapshot.Identity(owner).Block != catalog.Unblocked
}

func (b *batch) write(ctx context.Context, w writes) error {
	for n, i := range b.impressions {
		switch {
		case i.Identities == "":
			w.Outcomes[n] = logformat.ContextOnly
			if i.At >= b.limits.Oldest {
				w.index.addContextOnly(i)
			}
		case slices.ContainsFunc(w.Unreadable, i.Identities.Has):
			// It counts in its other logs. Its anchor's may not name those, so each becomes an anchor.
			w.Outcomes[n] = logformat.Unreadable
			for ; i.Identities != ""; i.Identities = i.Identities[identity.KeySize:] {
				w.index.add(i)
			}
		}
	}
	for _, key := range b.shared {
		w.index.addShared(key)
	}
	// The index goes first: a sweep can miss an impression that the index does not know.
	if err := w.index.flush(ctx); err != nil {
		return err
	}
	exact, err := b.store.Update(ctx, w.updates)
	for i := range exact {
		if exact[i] {
			w.written[w.additions[i]] = w.updates[i].New
		}
	}
	return err
}

// longLog is the size from which a log is appended to, and rewritten only when
// that has added an eighth. A shorter one is rewritten each time, which keeps it
// compact and at its exact size; for a long one that would flood the replicas.
const longLog = 4 << 10

func (l *Logs) update(d *logformat.Draft, name string, old, added []byte) store.Update {
	u := store.Update{Name: name, Added: added, ExpireAt: l.expiry(d.Newest())}
	if tail := len(old) - d.FirstSegmentSize() + len(added); len(old) < longLog || tail > d.FirstSegmentSize()/8 {
		u.Rewrite, u.Old, u.New = true, old, added
		if len(old) > 0 {
			u.New = d.Encode()
		}
	}
	return u
}
