package logstore

import (
	"context"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Read returns the history that decides the caps of the given identities,
// without what the snapshot says is erased.
func (l *Logs) Read(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key) (*logformat.History, error) {
	h := &logformat.History{Logs: make(map[identity.Key]*logformat.Log, len(keys))}
	return h, l.Extend(ctx, snapshot, h, keys)
}

// ReadOwn returns some identities' own logs, which do not decide their caps.
func (l *Logs) ReadOwn(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key) (*logformat.History, error) {
	r := l.newReader(snapshot, &logformat.History{Logs: make(map[identity.Key]*logformat.Log, len(keys))})
	for _, key := range keys {
		r.want(key)
	}
	return r.history, r.fetch(ctx)
}

// Unreadable returns the names in the store of those of some identities' logs that cannot be decoded.
func (l *Logs) Unreadable(ctx context.Context, keys []identity.Key) ([]string, error) {
	names := identity.Names(logPrefix, keys)
	stored, err := l.store.Get(ctx, names)
	if err != nil {
		return nil, err
	}
	var d logformat.Draft
	var unreadable []string
	for i, key := range keys {
		if d.Load(key, stored[i]) != nil {
			unreadable = append(unreadable, names[i])
		}
	}
	return unreadable, nil
}

// Extend makes a history decide the caps of more identities. It reads only logs that the history lacks.
func (l *Logs) Extend(ctx context.Context, snapshot *catalog.Snapshot, h *logformat.History, keys []identity.Key) error {
	r := l.newReader(snapshot, h)
	for _, key := range keys {
		r.want(key)
	}
	if err := r.fetch(ctx); err != nil {
		return err
	}
	for _, key := range keys {
		for _, set := range h.Logs[key].Sets() {
			r.wantAll(set)
		}
	}
	h.Asked = append(h.Asked, keys...)
	return r.fetch(ctx)
}

// ReadAfter returns the logs that decide all that a batch may have changed:
// its own impressions' caps, and those of later impressions that now count them.
//
// It sees the logs as they are after all of the batch's writes. Of any writers that
// race, the last to finish then sees every impression. What Append first read is not
// enough: impressions on {A,B}, {B,C} and {C,A} could each miss one.
func (l *Logs) ReadAfter(ctx context.Context, snapshot *catalog.Snapshot, a *Appended) (*logformat.History, error) {
	h := &logformat.History{Logs: make(map[identity.Key]*logformat.Log, len(a.Additions))}
	r := l.newReader(snapshot, h)
	logs := make([]logformat.Log, len(a.Additions))
	for i, addition := range a.Additions {
		if a.written[i] == nil {
			r.want(addition.Owner)
		} else {
			logs[i] = r.decoder.Decode(addition.Owner, a.written[i])
			h.Logs[addition.Owner] = &logs[i]
		}
	}
	if err := r.fetch(ctx); err != nil {
		return nil, err
	}
	for _, addition := range a.Additions {
		for span := range h.Logs[addition.Owner].Spans(addition.Since) {
			r.wantAll(span.Identities)
		}
	}
	return h, r.fetch(ctx)
}

// reader adds logs to a history, many in a round trip.
type reader struct {
	store   Store
	decoder logformat.Decoder
	history *logformat.History
	wanted  []identity.Key
}

func (l *Logs) newReader(snapshot *catalog.Snapshot, h *logformat.History) *reader {
	return &reader{store: l.store, decoder: logformat.Decoder{Limits: l.limits(snapshot)}, history: h}
}

// want has the next fetch read a log, unless the history has it.
func (r *reader) want(key identity.Key) {
	if _, known := r.history.Logs[key]; !known {
		r.history.Logs[key], r.wanted = nil, append(r.wanted, key)
	}
}

func (r *reader) wantAll(set identity.Set) {
	for key := range set.All() {
		r.want(key)
	}
}

func (r *reader) fetch(ctx context.Context) error {
	if len(r.wanted) == 0 {
		return nil
	}
	stored, err := r.store.Get(ctx, identity.Names(logPrefix, r.wanted))
	if err != nil {
		return err
	}
	logs := make([]logformat.Log, len(stored))
	for i, key := range r.wanted {
		logs[i] = r.decoder.Decode(key, stored[i])
		r.history.Logs[key] = &logs[i]
	}
	r.wanted = r.wanted[:0]
	return nil
}
