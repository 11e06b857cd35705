package logformat

import "sort"

// Walk goes through several logs as one, from the newest impression to the
// oldest. An impression that is in more than one of them comes once.
type Walk struct{ heads []head }

// head is the part of a log that a walk has yet to pass. It is never empty.
type head struct {
	log  *Log
	left []Record
}

func (h *head) last() *Record { return &h.left[len(h.left)-1] }

// Reset empties the walk.
func (w *Walk) Reset() { w.heads = w.heads[:0] }

// Add joins a log's records, up to a time in Unix milliseconds, to the walk.
func (w *Walk) Add(log *Log, upTo int64) {
	left := log.records
	if n := len(left); n > 0 && left[n-1].At() > upTo {
		left = left[:sort.Search(n, func(i int) bool { return left[i].At() > upTo })]
	}
	if len(left) > 0 {
		w.heads = append(w.heads, head{log, left})
	}
}

// Next returns the next record that counts and its log, or nil at the end.
func (w *Walk) Next() (*Log, *Record) {
	for len(w.heads) > 0 {
		from := &w.heads[0]
		newest := from.last()
		for i := 1; i < len(w.heads); i++ {
			if r := w.heads[i].last(); r.after(newest) {
				from, newest = &w.heads[i], r
			}
		}
		log := from.log
		if newest.shadow() || len(w.heads) == 1 {
			if w.pass(from); newest.shadow() {
				continue
			}
			return log, newest
		}
		for i := len(w.heads) - 1; i >= 0; i-- {
			if w.heads[i].last().sameImpression(newest) {
				w.pass(&w.heads[i])
			}
		}
		return log, newest
	}
	return nil, nil
}

// pass moves a head past its last record, and drops the head after its first.
func (w *Walk) pass(h *head) {
	if h.left = h.left[:len(h.left)-1]; len(h.left) == 0 {
		*h = w.heads[len(w.heads)-1]
		w.heads = w.heads[:len(w.heads)-1]
	}
}
