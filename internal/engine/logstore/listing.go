package logstore

import (
	"context"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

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
		return l.list(ctx, packages, 0, sampledPart)
	}
	return l.list(ctx, packages, 0, sampledPart, restPart)
}

// AnchorsSince is Anchors for the impressions from a time in Unix milliseconds on, and the others of its week.
func (l *Logs) AnchorsSince(ctx context.Context, packages []catalog.Fingerprint, since int64) (*Listing, error) {
	return l.list(ctx, packages, since, sampledPart, restPart)
}

func (l *Logs) list(ctx context.Context, packages []catalog.Fingerprint, since int64, parts ...indexPart) (*Listing, error) {
	first, last := l.weeks()
	listing := &Listing{logs: l}
	for some := range slices.Chunk(packages, 1024) {
		var lists []indexList
		for _, pkg := range some {
			for week := max(first, since/weekMillis); week <= last; week++ {
				for _, part := range parts {
					lists = append(lists, indexList{pkg: pkg, week: week, part: part})
				}
			}
		}
		if err := listing.add(ctx, lists); err != nil {
			return nil, err
		}
	}
	return listing, nil
}

// add takes in those of some lists that have items, and their shards.
func (s *Listing) add(ctx context.Context, lists []indexList) error {
	names := make([]string, len(lists))
	for i, list := range lists {
		names[i] = list.name()
	}
	lengths, err := s.logs.store.Lengths(ctx, names)
	for i := 0; err == nil && i < len(lengths); i++ {
		if lengths[i] > 0 {
			s.lists, s.spans = append(s.lists, lists[i]), append(s.spans, store.Span{Name: names[i], End: lengths[i]})
		}
		if lengths[i] >= splitMark && lists[i].shard == 0 && lists[i].part != contextPart {
			behind := slices.Repeat(lists[i:i+1], shards)
			for n := range behind {
				behind[n].shard = 1 + n
			}
			err = s.add(ctx, behind)
		}
	}
	return err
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
// that arrived twice comes twice, with the same ID and Nonce.
func (l *Logs) ContextOnly(ctx context.Context, packages []catalog.Fingerprint, found func(logformat.Impression)) error {
	listing, err := l.list(ctx, packages, 0, contextPart)
	if err != nil {
		return err
	}
	oldest := l.oldest()
	return listing.items(ctx, func(list indexList, items []string) {
		for _, item := range items {
			if i, ok := contextOnlyOf(item, list.pkg); ok && i.At >= oldest {
				found(i)
			}
		}
	})
}
