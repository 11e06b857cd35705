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
	// Size is how many bytes those logs had. The work and the memory follow it,
	// so callers size their next batch by it.
	Size int

	// written has an element for each addition: the log's bytes after all of the
	// batch's writes, or nil if those are not known.
	written [][]byte
}

// Append puts impressions into the index and then into their identities' logs,
// less the identities that the snapshot says are erased. Repeating it changes nothing.
func (l *Logs) Append(ctx context.Context, snapshot *catalog.Snapshot, impressions []logformat.Impression) (*Appended, error) {
	if snapshot.HasErasures() {
		impressions = slices.Clone(impressions)
		for n, i := range impressions {
			impressions[n].Identities = logformat.Redact(snapshot, i.Identities, i.At)
		}
	}
	return l.append(ctx, impressions, make([]logformat.Outcome, len(impressions)))
}

// append leaves out the impressions whose outcome is already Unreadable.
func (l *Logs) append(ctx context.Context, impressions []logformat.Impression, outcomes []logformat.Outcome) (*Appended, error) {
	limits, index := l.limits(), l.newIndexWriter()
	for n, i := range impressions {
		if i.Identities == "" {
			outcomes[n] = logformat.ContextOnly
			if i.At >= limits.Oldest {
				index.addContextOnly(i)
			}
		}
	}
	groups := groupByIdentity(impressions, outcomes)
	names := identity.Names(logPrefix, groups.owners)
	stored, err := l.store.Get(ctx, names)
	if err != nil {
		return nil, err
	}

	a := &Appended{Outcomes: outcomes, Additions: make([]logformat.Addition, len(stored)), written: make([][]byte, len(stored))}
	var d logformat.Draft
	updates, updated := make([]store.Update, 0, len(stored)), make([]int, 0, len(stored))
	for i, owner := range groups.owners {
		if err := d.Load(owner, stored[i]); err != nil {
			markUnreadable(impressions, outcomes, groups.owners, stored)
			return l.append(ctx, impressions, outcomes)
		}
		since := groups.addTo(&d, i, impressions)
		d.Resolve(limits)
		a.Additions[i] = logformat.Addition{Owner: owner, Since: since, HasDuplicate: d.Outcomes(outcomes)}
		a.Size += len(stored[i])
		d.ToIndex(weekMillis, index.add)
		if added := d.EncodeAdded(); added != nil {
			updates, updated = append(updates, l.update(&d, names[i], stored[i], added)), append(updated, i)
		}
	}
	// The index goes first: a sweep can miss an impression that the index does not know.
	if err := index.flush(ctx); err != nil {
		return nil, err
	}
	exact, err := l.store.Update(ctx, updates)
	for i := range exact {
		if exact[i] {
			a.written[updated[i]] = updates[i].New
		}
	}
	return a, err
}

// markUnreadable marks the impressions that have an unreadable log, so that each is in all of its logs or none.
func markUnreadable(impressions []logformat.Impression, outcomes []logformat.Outcome, owners []identity.Key, stored [][]byte) {
	var d logformat.Draft
	unreadable := map[identity.Key]bool{}
	for i, owner := range owners {
		unreadable[owner] = d.Load(owner, stored[i]) != nil
	}
	for n, i := range impressions {
		for key := range i.Identities.All() {
			if unreadable[key] {
				outcomes[n] = logformat.Unreadable
			}
		}
	}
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
