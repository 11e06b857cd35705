package exposure

import (
	"context"
	"iter"
	"math"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// History is some identities' logs, as they were when read, without what a
// snapshot says is erased. It is not safe for concurrent use.
type History struct {
	places map[identity.Key]int32
	keys   []identity.Key
	// logs has one for each key that has been read. An unreadable one is empty.
	logs       []segment
	unreadable []identity.Key
	// announced has a time for each log that a batch was appended to. The caps of
	// impressions before it owe nothing to the batch, and whoever appended those
	// announces them. It is the earliest time there is for a log that got a
	// duplicate: that is a retry or a replay, which vouches for nobody.
	announced []int64

	// subjects are what Evaluator.Evaluate looks at, and caps is what it found for each key.
	subjects []subject
	bySet    map[identity.Set]int32
	caps     [][]policy.Cap
	// whole is the places whose every impression is a subject, but not yet in subjects.
	whole []int32
	// spans is addSubjects' scratch space.
	spans []subject
}

// subject is the impressions with exactly one set of identities, from oldest
// to newest in Unix milliseconds. Later impressions of a set count all that
// earlier ones do, so on each label only its newest can decide a cap.
type subject struct {
	set            identity.Set
	oldest, newest int64
}

func newHistory(size int) *History {
	return &History{places: make(map[identity.Key]int32, size), bySet: make(map[identity.Set]int32, size/2)}
}

// place returns a key's index, and adds the key if it is new.
func (h *History) place(key identity.Key) int32 {
	place, known := h.places[key]
	if !known {
		place = int32(len(h.keys))
		h.places[key], h.keys = place, append(h.keys, key)
	}
	return place
}

func (h *History) placeAll(set identity.Set) {
	for key := range set.All() {
		h.place(key)
	}
}

// Read returns the history that decides the caps of the given identities.
func (l *Logs) Read(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key) (*History, error) {
	h := newHistory(len(keys))
	return h, l.Extend(ctx, snapshot, h, keys)
}

// Extend makes a history decide the caps of more identities. It reads only logs that the history lacks.
func (l *Logs) Extend(ctx context.Context, snapshot *catalog.Snapshot, h *History, keys []identity.Key) error {
	for _, key := range keys {
		h.place(key)
	}
	if err := l.fill(ctx, snapshot, h, nil); err != nil {
		return err
	}
	for _, key := range keys {
		place := h.places[key]
		h.whole = append(h.whole, place)
		for _, set := range h.logs[place].sets {
			h.placeAll(set)
		}
	}
	return l.fill(ctx, snapshot, h, nil)
}

// Reread returns the history that decides all that a batch may have changed:
// its own impressions' caps, and those of later impressions that now count them.
//
// It sees the logs as they are after all of the batch's writes. Of any writers that
// race, the last to finish then sees every impression. What Append first read is not
// enough: impressions on {A,B}, {B,C} and {C,A} could each miss one.
func (l *Logs) Reread(ctx context.Context, snapshot *catalog.Snapshot, a *Appended) (*History, error) {
	h := a.history
	if err := l.fill(ctx, snapshot, h, a.known); err != nil {
		return nil, err
	}
	for place, since := range a.since {
		h.addSubjects(int32(place), since)
	}
	for _, s := range h.subjects {
		h.placeAll(s.set)
	}
	return h, l.fill(ctx, snapshot, h, nil)
}

// fill reads the logs of the keys that have none yet. known is nil, or has a place for each of those.
func (l *Logs) fill(ctx context.Context, snapshot *catalog.Snapshot, h *History, known [][]byte) error {
	keys := h.keys[len(h.logs):]
	logs, err := l.fetch(ctx, keys, known)
	if err != nil {
		return err
	}
	var d draft
	oldest := l.oldest()
	h.logs = slices.Grow(h.logs, len(logs))
	for i, data := range logs {
		log, err := l.view(&d, snapshot, keys[i], data, oldest)
		if h.logs = append(h.logs, log); err != nil {
			h.unreadable = append(h.unreadable, keys[i])
		}
	}
	return nil
}

func (l *Logs) fetch(ctx context.Context, keys []identity.Key, known [][]byte) ([][]byte, error) {
	var missing []identity.Key
	for i, key := range keys {
		if known == nil || known[i] == nil {
			missing = append(missing, key)
		}
	}
	if len(missing) == 0 {
		return known, nil
	}
	logs, err := l.store.Get(ctx, identity.Names(logPrefix, missing))
	if err != nil || known == nil {
		return logs, err
	}
	for i := range known {
		if known[i] == nil {
			known[i], logs = logs[0], logs[1:]
		}
	}
	return known, nil
}

// view decodes a stored log into one segment, which usually it is already.
func (l *Logs) view(d *draft, snapshot *catalog.Snapshot, owner identity.Key, data []byte, oldest int64) (segment, error) {
	if len(data) == 0 {
		return segment{}, nil
	}
	log, rest, err := d.readSegment(owner, data)
	if err == nil && (len(rest) > 0 || namesErased(snapshot, log.sets...)) {
		if err = d.load(owner, data); err != nil {
			return segment{}, err
		}
		l.settle(d, oldest)
		d.redact(snapshot)
		if data = d.encode(false); data == nil {
			return segment{}, nil
		}
		log, _, err = d.readSegment(owner, data)
	}
	for len(log.records) > 0 && log.records[0].at() < oldest {
		log.records = log.records[1:]
	}
	return log, err
}

// addSubjects adds the sets that have an impression in a log at or after a time.
func (h *History) addSubjects(place int32, since int64) {
	log := &h.logs[place]
	h.spans = append(h.spans[:0], make([]subject, len(log.sets))...)
	spans := h.spans
	for i := len(log.records) - 1; i >= 0; i-- {
		at, set := log.records[i].at(), log.records[i].set()
		if at < since {
			break
		}
		if set < len(spans) {
			spans[set].oldest, spans[set].newest = at, max(spans[set].newest, at)
		}
	}
	for i, span := range spans {
		if span.set = log.sets[i]; span.newest == 0 {
			continue
		}
		if n, known := h.bySet[span.set]; known {
			h.subjects[n] = subject{span.set, min(span.oldest, h.subjects[n].oldest), max(span.newest, h.subjects[n].newest)}
		} else {
			h.bySet[span.set], h.subjects = int32(len(h.subjects)), append(h.subjects, span)
		}
	}
}

// allSubjects returns the subjects. Those of whole logs are found only now,
// because that takes a pass over them that not every reader needs.
func (h *History) allSubjects() []subject {
	for _, place := range h.whole {
		h.addSubjects(place, math.MinInt64)
	}
	h.whole = nil
	return h.subjects
}

// Unreadable lists the identities whose logs could not be decoded, and count as empty.
func (h *History) Unreadable() []identity.Key { return h.unreadable }

// Impressions yields the impressions that carry any of the keys, each once,
// newest first. Keys whose logs the history lacks add nothing.
func (h *History) Impressions(keys ...identity.Key) iter.Seq[Impression] {
	return func(yield func(Impression) bool) {
		var w walk
		for _, key := range keys {
			if place, ok := h.places[key]; ok {
				w.add(&h.logs[place], math.MaxInt64)
			}
		}
		for log, r := w.next(); r != nil; log, r = w.next() {
			if i := log.impression(r); i.Identities != "" && !yield(i) {
				return
			}
		}
	}
}

// Caps returns an identity's caps, one for each label, as Evaluator.Evaluate
// last found them. They are complete for the identities given to Read and Extend.
func (h *History) Caps(key identity.Key) []policy.Cap {
	if place, ok := h.places[key]; ok && int(place) < len(h.caps) {
		return h.caps[place]
	}
	return nil
}

// Capped yields each identity for which Evaluator.Evaluate last found caps.
func (h *History) Capped() iter.Seq2[identity.Key, []policy.Cap] {
	return func(yield func(identity.Key, []policy.Cap) bool) {
		for place, caps := range h.caps {
			if len(caps) > 0 && !yield(h.keys[place], caps) {
				return
			}
		}
	}
}
