package exposure

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// indexPart ends a list's name. The index is lists named
// "index:v1:<fingerprint>:<week>:<part>", which expire with the last impression
// of their week. Weeks count from the Unix epoch.
type indexPart string

const (
	// An item of these two is an anchor's key. The sampled part has those of
	// rank below SampleRank, so that a sample need not read the rest.
	sampledPart indexPart = "s"
	restPart    indexPart = "r"
	// An item is a context-only impression's ImpressionID and time, 8 little-endian bytes each.
	contextPart indexPart = "c"
)

const weekMillis = int64(7 * 24 * time.Hour / time.Millisecond)

// Rank places a key uniformly at random, which its first bytes do not: an anchor is its set's lowest key.
func Rank(key identity.Key) uint64 { return binary.BigEndian.Uint64(key[8:]) }

// SampleRank bounds the ranks of one key in 64.
const SampleRank = math.MaxUint64/64 + 1

type indexList struct {
	pkg  catalog.Fingerprint
	week int64
	part indexPart
}

func listOf(pkg catalog.Fingerprint, at int64, key identity.Key) indexList {
	if Rank(key) < SampleRank {
		return indexList{pkg, at / weekMillis, sampledPart}
	}
	return indexList{pkg, at / weekMillis, restPart}
}

func (list indexList) name() string {
	name := strconv.AppendUint(append(make([]byte, 0, 40), "index:v1:"...), uint64(list.pkg), 16)
	name = strconv.AppendInt(append(name, ':'), list.week, 10)
	return string(append(append(name, ':'), list.part...))
}

// indexWriter gathers one batch's additions to the index.
type indexWriter struct {
	logs   *Logs
	places map[indexList]int
	pushes []store.Push
	seen   firsts
}

func (l *Logs) newIndexWriter() *indexWriter {
	return &indexWriter{logs: l, places: map[indexList]int{}}
}

func (w *indexWriter) push(list indexList, item string) {
	place, known := w.places[list]
	if !known {
		place = len(w.pushes)
		w.places[list] = place
		w.pushes = append(w.pushes, store.Push{Name: list.name(), ExpireAt: w.logs.expiry((list.week + 1) * weekMillis)})
	}
	w.pushes[place].Items = append(w.pushes[place].Items, item)
}

// add indexes an impression under the i-th of its identities.
func (w *indexWriter) add(pkg catalog.Fingerprint, at int64, set identity.Set, i int) {
	w.push(listOf(pkg, at, set.At(i)), string(set[i*identity.KeySize:(i+1)*identity.KeySize]))
}

func (w *indexWriter) addContextOnly(i Impression) {
	item := le.AppendUint64(le.AppendUint64(make([]byte, 0, 16), uint64(i.ID)), uint64(i.At))
	w.push(indexList{i.Package, i.At / weekMillis, contextPart}, string(item))
}

// addArrivals indexes a settled log's arrivals. Only the first entry of a
// package and week needs it, also when that arrives again: a failover may have
// lost the index's write and kept the log's.
func (w *indexWriter) addArrivals(d *draft) {
	w.seen.reset(len(d.entries))
	full := false
	for i := range d.entries {
		e := &d.entries[i]
		full = full || e.fate == evicted
		if e.stays() && d.anchors(e) && w.seen.note(uint64(e.pkg)|uint64(e.at/weekMillis)<<48, i) == i && e.touched {
			w.add(e.pkg, e.at, d.setOf(e), 0)
		}
	}
	if full {
		w.addOrphans(d)
	}
}

// addOrphans indexes identities that a full log is about to stop naming.
func (w *indexWriter) addOrphans(d *draft) {
	w.seen.reset(len(d.entries))
	for i := len(d.entries) - 1; i >= 0; i-- {
		e := &d.entries[i]
		if e.fate == dropped || !d.anchors(e) {
			continue
		}
		if newest := w.seen.note(uint64(e.pkg)^uint64(e.set)*golden, i) == i; newest && e.fate == evicted {
			for member := 1; member < d.setOf(e).Len(); member++ {
				w.add(e.pkg, e.at, d.setOf(e), member)
			}
		}
	}
}

func (w *indexWriter) flush(ctx context.Context) error {
	if len(w.pushes) == 0 {
		return nil
	}
	return w.logs.store.Push(ctx, w.pushes)
}

// Listing is a part of the index, as long as it was when it was listed.
type Listing struct {
	logs  *Logs
	lists []indexList
	spans []store.Span
}

// Anchors lists identities whose logs name everyone who has an impression of
// the packages. With sample it lists only those whose Rank is below SampleRank.
func (l *Logs) Anchors(ctx context.Context, packages []catalog.Fingerprint, sample bool) (*Listing, error) {
	if sample {
		return l.list(ctx, packages, sampledPart)
	}
	return l.list(ctx, packages, sampledPart, restPart)
}

func (l *Logs) list(ctx context.Context, packages []catalog.Fingerprint, parts ...indexPart) (*Listing, error) {
	first, last := l.oldest()/weekMillis, l.Now().Add(2*event.MaxClockSkew).UnixMilli()/weekMillis
	listing := &Listing{logs: l}
	for some := range slices.Chunk(packages, 1024) {
		var lists []indexList
		var names []string
		for _, pkg := range some {
			for week := first; week <= last; week++ {
				for _, part := range parts {
					list := indexList{pkg, week, part}
					lists, names = append(lists, list), append(names, list.name())
				}
			}
		}
		lengths, err := l.store.Lengths(ctx, names)
		if err != nil {
			return nil, err
		}
		for i, length := range lengths {
			if length > 0 {
				listing.lists, listing.spans = append(listing.lists, lists[i]), append(listing.spans, store.Span{Name: names[i], End: length})
			}
		}
	}
	return listing, nil
}

// indexPage is how many items one round trip reads: about a millisecond of the server's time.
const indexPage = 8192

// items reads each list from its end to its start. An erasure moves items
// toward the start, so in that direction it can repeat some but hides none.
func (s *Listing) items(ctx context.Context, found func(list indexList, items []string)) error {
	left := slices.Clone(s.spans)
	for next := 0; next < len(left); {
		first, room := next, int64(indexPage)
		var page []store.Span
		for room > 0 && next < len(left) {
			span := &left[next]
			n := min(room, span.End)
			page = append(page, store.Span{Name: span.Name, Start: span.End - n, End: span.End})
			if room, span.End = room-n, span.End-n; span.End == 0 {
				next++
			}
		}
		items, err := s.logs.store.Items(ctx, page)
		if err != nil {
			return err
		}
		for i := range items {
			found(s.lists[first+i], items[i])
		}
	}
	return nil
}

// Keys passes on the anchors, in batches, with repeats.
func (s *Listing) Keys(ctx context.Context, found func([]identity.Key)) error {
	var keys []identity.Key
	return s.items(ctx, func(_ indexList, items []string) {
		keys = keys[:0]
		for _, item := range items {
			if len(item) == identity.KeySize {
				keys = append(keys, identity.Set(item).At(0))
			}
		}
		found(keys)
	})
}

// ContextOnly passes on the impressions that have no identity, one package after another. One
// that arrived twice comes twice, with the same ID.
func (l *Logs) ContextOnly(ctx context.Context, packages []catalog.Fingerprint, found func(Impression)) error {
	listing, err := l.list(ctx, packages, contextPart)
	if err != nil {
		return err
	}
	oldest := l.oldest()
	return listing.items(ctx, func(list indexList, items []string) {
		for _, item := range items {
			if len(item) != 16 {
				continue
			}
			if at := int64(le.Uint64([]byte(item[8:]))); at >= oldest {
				found(Impression{At: at, ID: ImpressionID(le.Uint64([]byte(item))), Package: list.pkg})
			}
		}
	})
}
