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
		log, newest := w.heads[0].log, w.heads[0].last()
		at, id := newest.at(), newest.id()
		for i := 1; i < len(w.heads); i++ {
			if r := w.heads[i].last(); r.at() > at || r.at() == at && r.id() > id {
				log, newest, at, id = w.heads[i].log, r, r.at(), r.id()
			}
		}
		for i := len(w.heads) - 1; i >= 0; i-- {
			h := &w.heads[i]
			// A shadow can have its original's time too.
			for len(h.left) > 0 && h.last().id() == id && h.last().at() == at {
				if newest.shadow() {
					log, newest = h.log, h.last()
				}
				h.left = h.left[:len(h.left)-1]
			}
			if len(h.left) == 0 {
				*h = w.heads[len(w.heads)-1]
				w.heads = w.heads[:len(w.heads)-1]
			}
		}
		if !newest.shadow() {
			return log, newest
		}
	}
	return nil, nil
}
