package logformat

import "slices"

const (
	// MaxImpressions is how many of an identity's newest impressions its log keeps.
	MaxImpressions = 20_000
	// maxShadows keeps a seller that repeats one id from filling a log.
	maxShadows = 1_000
)

// Limits decide which impressions of a log count. They are in milliseconds.
type Limits struct {
	// Oldest is the time of the oldest impression that is still remembered.
	Oldest int64
	// ReplayWindow is how long after its earliest impression a token still counts.
	ReplayWindow int64
}

// Resolve finds the duplicates, the reused tokens, and what is too old or too much to keep.
func (d *Draft) Resolve(limits Limits) {
	d.sort()
	d.ids.reset(len(d.rows))
	d.nonces.reset(len(d.rows))
	for i := range d.rows {
		r := &d.rows[i]
		if r.nonce != 0 && r.at > d.rows[d.nonces.note(uint64(r.nonce), i)].at+limits.ReplayWindow {
			r.fate, r.outcome = dropped, ReusedToken
		} else if first := d.ids.note(uint64(r.id), i); first != i {
			d.resolveDuplicate(i, first)
		}
		if r.at < limits.Oldest {
			r.fate = dropped
		}
	}
	if len(d.rows) > maxShadows {
		d.evict()
	}
}

// sort orders the rows, and keeps equal ones as they were. All but the last
// few are usually in order already, so it sorts those and merges them in.
func (d *Draft) sort() {
	sorted := 1
	for sorted < len(d.rows) && compareRows(d.rows[sorted-1], d.rows[sorted]) <= 0 {
		sorted++
	}
	if sorted >= len(d.rows) {
		return
	}
	d.unsorted = append(d.unsorted[:0], d.rows[sorted:]...)
	slices.SortStableFunc(d.unsorted, compareRows)
	for to, head, tail := len(d.rows)-1, sorted-1, len(d.unsorted)-1; tail >= 0; to-- {
		if head >= 0 && compareRows(d.rows[head], d.unsorted[tail]) > 0 {
			d.rows[to] = d.rows[head]
			head--
		} else {
			d.rows[to] = d.unsorted[tail]
			tail--
		}
	}
}

// resolveDuplicate keeps a repeat of an id as a shadow if its nonce is new for that id, and drops it otherwise.
func (d *Draft) resolveDuplicate(i, first int) {
	r := &d.rows[i]
	r.fate, r.outcome = shadowed, Duplicate
	if !r.added() { // An earlier report of it was added, and that is no new impression.
		d.rows[first].outcome = Duplicate
	}
	twin := first
	if r.nonce != d.rows[first].nonce {
		twin = d.ids.note(uint64(r.id)^uint64(r.nonce+1)*golden, i)
	}
	if twin != i {
		r.fate = dropped
		d.rows[twin].touched = d.rows[twin].touched || r.touched
	}
}

// evict keeps the newest MaxImpressions impressions and maxShadows shadows.
func (d *Draft) evict() {
	impressions, shadows := 0, 0
	for i := range slices.Backward(d.rows) {
		switch r := &d.rows[i]; r.fate {
		case kept:
			if impressions++; impressions > MaxImpressions {
				r.fate = evicted
			}
		case shadowed:
			// A shadow that outlived its original would count in its place.
			if shadows++; shadows > maxShadows || impressions >= MaxImpressions {
				r.fate = dropped
			}
		case dropped, evicted:
		}
	}
}

// Outcomes sets the outcome of each added impression whose anchor owns this
// log, and reports whether any added impression is a duplicate here.
func (d *Draft) Outcomes(outcomes []Outcome) (anyDuplicate bool) {
	for i := range d.rows {
		if r := &d.rows[i]; r.added() {
			if d.ownerIsAnchor(r) {
				outcomes[r.number] = r.outcome
			}
			anyDuplicate = anyDuplicate || r.outcome == Duplicate
		}
	}
	return anyDuplicate
}
