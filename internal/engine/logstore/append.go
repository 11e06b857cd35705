package logstore

import (
	"context"
	"iter"
	"math"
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

	// logs has an element for each addition. Its Head is nil unless the log is known to have held just that after all of the batch's writes.
	logs []fetched
	// sealed is the identities whose sealed parts were written to, under snapshot.
	sealed   []identity.Key
	snapshot *catalog.Snapshot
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
	b := &batch{Logs: l, limits: l.limits(snapshot), sealAfter: int(l.sealAfter.Load()), impressions: slices.Clone(impressions)}
	for n, i := range impressions {
		b.impressions[n].Identities = logformat.Redact(snapshot, i.Identities, i.At)
	}
	for {
		groups := groupByIdentity(b.impressions)
		logs := newFetched(groups.owners)
		err := l.fetchForCounting(ctx, &logformat.Decoder{Limits: b.limits}, logs, func(i int, s *logformat.Summary) bool {
			return b.summaryIsEnough(s, logs[i].Head, groups.of(i))
		})
		if err != nil {
			return nil, writes{}, err
		}
		known := len(b.shared)
		w := b.merge(groups, logs)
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
	sealAfter   int
	impressions []logformat.Impression
	// shared is the identities that were left out because strangers share them.
	shared []identity.Key
}

// summaryIsEnough reports whether some of the impressions can be added to a head without a look at its sealed part.
func (b *batch) summaryIsEnough(s *logformat.Summary, head []byte, numbers iter.Seq[int32]) bool {
	size := s.Len() + len(head)/logformat.RecordSize
	for n := range numbers {
		if size++; !s.Precedes(&b.impressions[n]) {
			return false
		}
	}
	return size <= logformat.MaxImpressions && !s.IsUntidy(b.limits)
}

// writes is what a batch has to store.
type writes struct {
	*Appended
	index *indexWriter
	updates
	// additions has the number of each head's Addition.
	additions []int
}

// merge adds the impressions to the stored logs. If it adds to b.shared, its result is of no use.
func (b *batch) merge(groups groups, logs []fetched) writes {
	w := writes{
		Appended: &Appended{Outcomes: make([]logformat.Outcome, len(b.impressions)), Additions: make([]logformat.Addition, 0, len(logs)), logs: logs[:0], snapshot: b.limits.Snapshot},
		index:    b.newIndexWriter(), updates: updates{heads: make([]store.Update, 0, len(logs))}, additions: make([]int, 0, len(logs)),
	}
	var d logformat.Draft
	for i, log := range logs {
		if d.Load(log.owner, log.Stored) != nil {
			w.Unreadable = append(w.Unreadable, log.owner)
			continue
		}
		// A shared identity's log stays as it is, so that it names everyone whom its block must free.
		if b.isShared(&d, log.owner) {
			b.shared = append(b.shared, log.owner)
			continue
		}
		since := int64(math.MaxInt64)
		for n := range groups.of(i) {
			d.Add(&b.impressions[n], n)
			since = min(since, b.impressions[n].At)
		}
		if b.isShared(&d, log.owner) {
			w.index.addShared(log.owner)
		}
		d.Resolve(b.limits)
		d.ToIndex(weekMillis, w.index.add)
		w.Size += len(log.Head) + len(log.Sealed) + len(log.summaryBytes)
		if added := d.EncodeAdded(); added == nil {
			log.Head = nil
		} else {
			parts := len(w.parts)
			b.addUpdates(&w.updates, &d, &log, added, since)
			if w.additions = append(w.additions, len(w.Additions)); len(w.parts) > parts {
				w.sealed = append(w.sealed, log.owner)
			}
		}
		w.Additions, w.logs = append(w.Additions, logformat.Addition{Owner: log.owner, Since: since, HasDuplicate: d.Outcomes(w.Outcomes)}), append(w.logs, log)
	}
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
	if len(w.parts) > 0 {
		if _, err := b.store.Update(ctx, w.parts); err != nil {
			return err
		}
	}
	exact, err := b.store.Update(ctx, w.heads)
	for i := range exact {
		if !exact[i] {
			w.logs[w.additions[i]].Head = nil
		}
	}
	return err
}
