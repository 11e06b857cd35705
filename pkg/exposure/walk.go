package exposure

import "sort"

// walk goes through several logs as one, from the newest impression to the
// oldest. An impression that is in more than one of them comes once.
type walk struct{ heads []head }

// head is the part of a log that a walk has yet to pass. It is never empty.
type head struct {
	log  *segment
	left []record
}

func (h *head) last() *record { return &h.left[len(h.left)-1] }

// add joins a log's records, up to a time in Unix milliseconds, to the walk.
func (w *walk) add(log *segment, upTo int64) {
	left := log.records
	if n := len(left); n > 0 && left[n-1].at() > upTo {
		left = left[:sort.Search(n, func(i int) bool { return left[i].at() > upTo })]
	}
	if len(left) > 0 {
		w.heads = append(w.heads, head{log, left})
	}
}

// next returns the next record that counts and its log, or nil at the end.
func (w *walk) next() (*segment, *record) {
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
		at, id := newest.at(), newest.id()
		for i := len(w.heads) - 1; i >= 0; i-- {
			if r := w.heads[i].last(); r.id() == id && r.at() == at {
				w.pass(&w.heads[i])
			}
		}
		return log, newest
	}
	return nil, nil
}

// after orders records by time and id. A shadow that has both in common with its original follows it.
func (r *record) after(other *record) bool {
	if r.at() != other.at() {
		return r.at() > other.at()
	}
	return r.id() > other.id() || r.id() == other.id() && r.shadow()
}

// pass moves a head past its last record, and drops the head after its first.
func (w *walk) pass(h *head) {
	if h.left = h.left[:len(h.left)-1]; len(h.left) == 0 {
		*h = w.heads[len(w.heads)-1]
		w.heads = w.heads[:len(w.heads)-1]
	}
}
