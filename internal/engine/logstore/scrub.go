package logstore

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// scrub rewrites logs until none of them holds anything that is erased. A
// rewrite is lost when another writer's comes first, so it looks again.
func (l *Logs) scrub(ctx context.Context, snapshot *catalog.Snapshot, left []identity.Key) error {
	const logsAtOnce = 256
	s := scrubber{Logs: l, limits: l.limits(snapshot)}
	for left = slices.Clone(left); len(left) > 0; {
		logs := newFetched(left[:min(logsAtOnce, len(left))])
		left = left[len(logs):]
		// A head without a seal may have the other parts too, from a writer that crashed.
		err := cmp.Or(l.fetchHeads(ctx, logs),
			l.get(ctx, logs, func(i int) string { return sealedPart.of(logs[i].owner) }, func(log *fetched, data []byte) { log.Sealed = data }),
			l.get(ctx, logs, func(i int) string { return summaryPart.of(logs[i].owner) }, func(log *fetched, data []byte) { log.summaryBytes = data }))
		if err != nil {
			return err
		}
		var updates []store.Update
		for _, log := range logs {
			if some := s.updates(log); len(some) > 0 {
				updates, left = append(updates, some...), append(left, log.owner)
			}
		}
		if _, err := l.store.Update(ctx, updates); err != nil {
			return err
		}
	}
	return nil
}

type scrubber struct {
	*Logs
	limits logformat.Limits
	draft  logformat.Draft
}

// updates returns the next writes that a log needs. Its head goes last, so that until then it still says that there are other parts.
func (s *scrubber) updates(log fetched) (updates []store.Update) {
	if segment, expireAt, changed := s.without(log.owner, logformat.Stored{Sealed: log.Sealed}); changed {
		updates = append(updates, store.Update{Name: sealedPart.of(log.owner), Rewrite: true, Old: log.Sealed, New: segment, ExpireAt: expireAt})
	}
	decoder := logformat.Decoder{Limits: s.limits}
	if summary := decoder.ReadSummary(log.owner, log.summaryBytes); isString(log.summaryBytes) && (summary == nil || summary.NamesErased(s.limits.Snapshot)) {
		updates = append(updates, store.Update{Name: summaryPart.of(log.owner), Rewrite: true, Old: log.summaryBytes})
	}
	if len(updates) > 0 {
		return updates
	}
	segment, expireAt, changed := s.without(log.owner, logformat.Stored{Head: log.Head})
	if s.draft.Load(log.owner, logformat.Stored{Head: log.Head}) != nil && !changed {
		return nil // It is unreadable, and not ours to delete.
	}
	if logformat.IsSealed(log.Head) && len(log.Sealed) > 0 {
		// The sealed part may outlast all that is left in the head.
		segment, expireAt = logformat.WithoutSummary(segment), s.expiry(s.Now().Add(event.MaxAhead).UnixMilli())
	} else if logformat.IsSealed(log.Head) {
		changed = true
	}
	if changed {
		updates = append(updates, store.Update{Name: log.name, Rewrite: true, Old: log.Head, New: segment, ExpireAt: expireAt})
	}
	return updates
}

// without returns one part of a log without what is erased, when that expires, and whether it differs.
func (s *scrubber) without(owner identity.Key, part logformat.Stored) (segment []byte, expireAt int64, changed bool) {
	if s.draft.Load(owner, part) != nil {
		_, erased := s.limits.Snapshot.ErasedUpTo(owner)
		return nil, 0, erased && (isString(part.Head) || isString(part.Sealed))
	}
	changed = s.draft.Redact(s.limits.Snapshot)
	s.draft.Resolve(s.limits)
	return s.draft.Encode(), s.expiry(s.draft.Newest()), changed
}

// isString reports whether a key holds something that can be rewritten.
func isString(value []byte) bool { return len(value) > 0 && !bytes.Equal(value, store.NotAString) }
