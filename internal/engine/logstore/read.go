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
	h := newHistory(len(keys))
	return h, l.Extend(ctx, snapshot, h, keys)
}

func newHistory(size int) *logformat.History {
	return &logformat.History{Logs: make(map[identity.Key]*logformat.Log, size)}
}

// ReadOwn returns some identities' own logs, which do not decide their caps.
func (l *Logs) ReadOwn(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key) (*logformat.History, error) {
	r := l.newReader(snapshot, newHistory(len(keys)))
	for _, key := range keys {
		r.want(key)
	}
	return r.history, r.readWanted(ctx)
}

// Extend makes a history decide the caps of more identities. It reads only logs that the history lacks.
func (l *Logs) Extend(ctx context.Context, snapshot *catalog.Snapshot, h *logformat.History, keys []identity.Key) error {
	r := l.newReader(snapshot, h)
	for _, key := range keys {
		r.want(key)
	}
	if err := r.readWanted(ctx); err != nil {
		return err
	}
	for _, key := range keys {
		for _, set := range h.Logs[key].Sets() {
			r.wantAll(set)
		}
	}
	h.Asked = append(h.Asked, keys...)
	return r.readWanted(ctx)
}

// ReadAfter returns the logs that decide all that a batch may have changed: its own impressions'
// caps, and those of later impressions that now count them. Some may be summarized, so it is only for Evaluator.Fires.
//
// It sees the logs as they are after all of the batch's writes. Of any writers that
// race, the last to finish then sees every impression. What Append first read is not
// enough: impressions on {A,B}, {B,C} and {C,A} could each miss one.
func (l *Logs) ReadAfter(ctx context.Context, snapshot *catalog.Snapshot, a *Appended) (*logformat.History, error) {
	r := l.newReader(snapshot, newHistory(len(a.Additions)))
	var known, unknown []fetched
	var since []int64
	for i, log := range a.logs {
		// A change to the catalog can outdate a summary.
		if log.Head != nil && (log.Summary == nil || snapshot == a.snapshot && log.Summary.Before(a.Additions[i].Since)) {
			known = append(known, log)
		} else {
			unknown, since = append(unknown, log), append(since, a.Additions[i].Since)
		}
	}
	if err := l.fetchForCounting(ctx, &r.decoder, unknown, func(i int, s *logformat.Summary) bool { return s.Before(since[i]) }); err != nil {
		return nil, err
	}
	r.add(known)
	r.add(unknown)

	for _, addition := range a.Additions {
		for span := range r.history.Logs[addition.Owner].Spans(addition.Since) {
			r.wantAll(span.Identities)
		}
	}
	others := newFetched(r.wanted)
	if err := l.fetchForCounting(ctx, &r.decoder, others, func(int, *logformat.Summary) bool { return true }); err != nil {
		return nil, err
	}
	r.add(others)
	return r.history, nil
}

// reader adds logs to a history, many in a round trip.
type reader struct {
	logs    *Logs
	decoder logformat.Decoder
	history *logformat.History
	wanted  []identity.Key
}

func (l *Logs) newReader(snapshot *catalog.Snapshot, h *logformat.History) *reader {
	return &reader{logs: l, decoder: logformat.Decoder{Limits: l.limits(snapshot)}, history: h}
}

// want notes that a log is to be read, unless the history has it.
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

func (r *reader) readWanted(ctx context.Context) error {
	logs := newFetched(r.wanted)
	if err := r.logs.fetchWhole(ctx, logs); err != nil {
		return err
	}
	r.add(logs)
	r.wanted = r.wanted[:0]
	return nil
}

func (r *reader) add(stored []fetched) {
	logs := make([]logformat.Log, len(stored))
	for i := range stored {
		logs[i] = r.decoder.Decode(stored[i].owner, stored[i].Stored)
		r.history.Logs[stored[i].owner] = &logs[i]
	}
}
