package logstore

import (
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/store"
)

// DefaultSealAfter is how many impressions a head gathers before they are sealed. A seal writes the
// summary again, and each impression reads and writes the head; around here the two cost the least together.
const DefaultSealAfter = 24

// SealAfter sets how many impressions a head gathers before they are sealed. Zero writes only what release
// 0.1.0 can read, where that is still in use: it seals no log and splits no list of the index.
func (l *Logs) SealAfter(impressions int) { l.sealAfter.Store(int64(impressions)) }

// longPart is the size from which a string is appended to, and rewritten only when
// that has added an eighth. A shorter one is rewritten each time, which keeps it
// compact and at its exact size; for a long one that would flood the replicas.
const longPart = 4 << 10

// updates is the writes that store a batch's drafts.
type updates struct {
	// parts go before heads: an impression is in the sealed part before it leaves the head.
	parts, heads []store.Update
}

// addUpdates adds the writes for a resolved draft that has gained a segment of impressions, the
// earliest at since. It changes log to what it is after them, if the head's is exact.
func (b *batch) addUpdates(u *updates, d *logformat.Draft, log *fetched, added []byte, since int64) {
	head := store.Update{Name: log.name, Added: added, ExpireAt: b.expiry(d.Newest())}
	whole := logformat.IsSealed(log.Head) && log.Summary == nil
	switch n := b.toSeal(d, log, since); {
	case n > 0:
		head.Rewrite, head.Old = true, log.Head
		u.parts = append(u.parts, b.seal(d, log, n, added, head.ExpireAt)...)
		head.New = log.Head
	case len(log.Head) == 0:
		head.Rewrite, head.New = true, added
	case !whole && (len(log.Head) < longPart || len(log.Head)+len(added) > d.FirstSegmentSize()*9/8):
		head.Rewrite, head.Old, head.New = true, log.Head, logformat.WithSegment(log.Head, d.Encode())
	}
	log.Head = head.New
	u.heads = append(u.heads, head)
}

// toSeal returns how many of a draft's rows are to leave the head, which is usually none.
// Those of the last minutes stay, since more pixels with their tokens may follow.
func (b *batch) toSeal(d *logformat.Draft, log *fetched, since int64) int {
	least, n := b.sealAfter, d.Before(since-b.limits.ReplayWindow)
	switch {
	case !logformat.IsSealed(log.Head):
		least *= 3 // Two more keys are worth it only for a log that is likely to grow long.
	case log.Summary == nil:
		least, n = 1, max(1, d.Before(d.Newest()-b.limits.ReplayWindow))
	}
	// An erasure that is under way finds what it must remove where that is now.
	if b.sealAfter == 0 || n < least || d.HasErased(b.limits.Snapshot) {
		return 0
	}
	return n
}

// seal returns the writes to a log's other parts that let its first n rows leave the head, and changes log to the result.
func (b *batch) seal(d *logformat.Draft, log *fetched, n int, added []byte, expireAt int64) []store.Update {
	sealed, appended := store.Update{Name: sealedPart.of(log.owner), ExpireAt: expireAt}, 0
	var whole []byte
	if log.Summary == nil {
		whole = d.Encode()
	}
	if logformat.IsSealed(log.Head) && log.Summary == nil {
		sealed.Added = slices.Concat(logformat.Stored{Head: log.Head}.Segments(), added)
		surplus := len(log.Sealed) + len(sealed.Added) - len(whole)
		if len(whole) < 4*longPart || surplus > len(whole)/8 || log.summary == nil || log.summary.IsUntidy(b.limits) {
			sealed.Rewrite, sealed.Old, sealed.New = true, log.Sealed, whole
		} else {
			appended = log.summary.Appended() + len(sealed.Added)/logformat.RecordSize
		}
	}
	sealing := d.Seal(n, appended, b.limits)
	if sealed.Added == nil {
		sealed.Added = sealing.Moved
	}
	// If another writer's summary comes first, the head's seal does not fit it, and the next impression writes one anew.
	summary := store.Update{Name: summaryPart.of(log.owner), Rewrite: true, Old: log.summaryBytes, New: sealing.Summary.Bytes, ExpireAt: expireAt}
	log.summary, log.summaryBytes = sealing.Summary, sealing.Summary.Bytes
	if log.Stored = (logformat.Stored{Head: sealing.Head, Sealed: whole}); whole == nil {
		log.Summary = sealing.Summary
	}
	return []store.Update{sealed, summary}
}
