package logstore

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

// indexPart ends a list's name. The index is lists named
// "index:v1:<fingerprint>:<week>:<part>", and ":<shard>" after a long one's. They expire with the
// last impression of their week. Weeks count from the Unix epoch.
type indexPart string

const (
	// An item of these two is an anchor's key. The sampled part has those of
	// rank below SampleRank, so that a sample need not read the rest.
	sampledPart indexPart = "s"
	restPart    indexPart = "r"
	// An item is a context-only impression's ImpressionID, its time and, if it has one,
	// its NonceHash: 8 little-endian bytes each.
	contextPart indexPart = "c"
)

const weekMillis = int64(7 * 24 * time.Hour / time.Millisecond)

// SampleRank bounds the ranks of one key in 64.
const SampleRank = math.MaxUint64/64 + 1

var le = binary.LittleEndian

type indexList struct {
	pkg  catalog.Fingerprint
	week int64
	part indexPart
	// shard is zero for the list itself: see splitAt.
	shard int
}

func listOf(pkg catalog.Fingerprint, at int64, key identity.Key) indexList {
	if logformat.Rank(key) < SampleRank {
		return indexList{pkg: pkg, week: at / weekMillis, part: sampledPart}
	}
	return indexList{pkg: pkg, week: at / weekMillis, part: restPart}
}

func (list indexList) name() string {
	name := strconv.AppendUint(append(make([]byte, 0, 40), "index:v1:"...), uint64(list.pkg), 16)
	name = strconv.AppendInt(append(name, ':'), list.week, 10)
	name = append(append(name, ':'), list.part...)
	if list.shard > 0 {
		name = strconv.AppendInt(append(name, ':'), int64(list.shard), 10)
	}
	return string(name)
}

// indexWriter gathers one batch's additions to the index.
type indexWriter struct {
	logs  *Logs
	lists []indexList
	items map[indexList][]string
	// shared is the pushes to sharedList.
	shared []store.Push
}

func (l *Logs) newIndexWriter() *indexWriter {
	return &indexWriter{logs: l, items: map[indexList][]string{}}
}

func (w *indexWriter) push(list indexList, item string) {
	items, known := w.items[list]
	if !known {
		w.lists = append(w.lists, list)
	}
	w.items[list] = append(items, item)
}

func (l *Logs) pushTo(list indexList, items []string) store.Push {
	return store.Push{Name: list.name(), Items: items, ExpireAt: l.expiry((list.week + 1) * weekMillis)}
}

// add lists an impression's anchor.
func (w *indexWriter) add(i logformat.Impression) {
	w.push(listOf(i.Package, i.At, logformat.Anchor(i.Identities)), string(i.Identities[:identity.KeySize]))
}

func (w *indexWriter) addContextOnly(i logformat.Impression) {
	item := le.AppendUint64(le.AppendUint64(make([]byte, 0, 24), uint64(i.ID)), uint64(i.At))
	if i.Nonce != 0 {
		item = le.AppendUint64(item, uint64(i.Nonce))
	}
	w.push(indexList{pkg: i.Package, week: i.At / weekMillis, part: contextPart}, string(item))
}

func contextOnlyOf(item string, pkg catalog.Fingerprint) (logformat.Impression, bool) {
	var fields [24]byte
	copy(fields[:], item)
	return logformat.Impression{
		ID: logformat.ImpressionID(le.Uint64(fields[:])), At: int64(le.Uint64(fields[8:])), Nonce: logformat.NonceHash(le.Uint64(fields[16:])), Package: pkg,
	}, len(item) == 16 || len(item) == 24
}

func (w *indexWriter) flush(ctx context.Context) error {
	pushes := slices.Grow(w.shared, len(w.lists))
	for len(w.lists) > 0 { // Shards join the lists on the way.
		list, items := w.lists[0], w.items[w.lists[0]]
		w.lists = w.lists[1:]
		split, err := w.logs.isSplit(ctx, list, len(items))
		if err != nil {
			return err
		}
		if !split {
			pushes = append(pushes, w.logs.pushTo(list, items))
			continue
		}
		for _, item := range items {
			w.push(list.inShard(identity.Set(item).At(0)), item)
		}
	}
	if len(pushes) == 0 {
		return nil
	}
	return w.logs.store.Push(ctx, pushes)
}

// weeks returns the first and the last week that can have impressions.
func (l *Logs) weeks() (first, last int64) {
	return l.oldest() / weekMillis, l.Now().Add(event.MaxAhead+event.MaxClockSkew).UnixMilli() / weekMillis
}
