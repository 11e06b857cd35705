package logformat

import (
	"slices"

	"example.com/capline/pkg/catalog"
)

const (
	// MaxImpressions is how many of an identity's newest impressions its log keeps.
	MaxImpressions = 20_000
	// maxShadows keeps a seller that reuses one token from filling a log.
	maxShadows = 1_000
)

// Limits decide which impressions of a log count. Times are in milliseconds.
type Limits struct {
	// Snapshot gives packages' play windows, and says what is erased.
	Snapshot *catalog.Snapshot
	// Oldest is the time of the oldest impression that is still remembered.
	Oldest int64
	// ReplayWindow is how long after its earliest impression a token still counts, on a package without a play window.
	ReplayWindow int64
}

func (l *Limits) window(r *row) int64 {
	if window := l.Snapshot.PlayWindow(r.pkg, r.at); window > 0 {
		return window.Milliseconds()
	}
	return l.ReplayWindow
}

// Resolve finds the duplicates, the reused tokens, and what is too old or too
// much to keep. It is the first step of the rule.
func (d *Draft) Resolve(limits Limits) {
	d.sort()
	d.ids.reset(2 * len(d.rows))
	d.nonces.reset(len(d.rows))
	withNonce := 0
	for i := range d.rows {
		r := &d.rows[i]
		// opener is the earliest impression with the same token.
		opener := r
		if r.nonce != 0 {
			opener = &d.rows[d.nonces.note(uint64(r.nonce), i)]
			withNonce++
		}
		if first := d.ids.note(r.hash(r.nonce), i); first != i {
			d.resolveDuplicate(i, first)
		} else if opener != r && r.at > opener.at+limits.window(r) {
			r.fate, r.outcome = shadowed, ReusedToken
		}
		// A reused token goes with its opener, or it would open a window of its own.
		if r.at < limits.Oldest || r.fate == shadowed && opener.at < limits.Oldest {
			r.fate = dropped
		}
	}
	if 0 < withNonce && withNonce < len(d.rows) {
		d.resolveMissingNonces()
	}
	if len(d.rows) > maxShadows {
		d.evict()
	}
}

// hash is the same for rows with one id and package, if they are given one nonce.
func (r *row) hash(nonce NonceHash) uint64 {
	const otherOdd = 0xc2b2ae3d27d4eb4f
	return uint64(r.id) + uint64(r.pkg)*golden + uint64(nonce)*otherOdd
}

// sort orders the rows, and keeps equal ones as they were. All but the last
// few are usually in order already, so it sorts those and merges them in.
func (d *Draft) sort() {
	sorted := 1
	for sorted < len(d.rows) && (d.rows[sorted-1].at < d.rows[sorted].at || compareRows(d.rows[sorted-1], d.rows[sorted]) <= 0) {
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

// resolveDuplicate takes a row that reports the same impression as the row at original.
func (d *Draft) resolveDuplicate(i, original int) {
	r := &d.rows[i]
	if !r.added() && r.fate == kept { // It has been overtaken, and that is no new impression.
		d.rows[original].outcome = Duplicate
	}
	r.fate, r.outcome = shadowed, Duplicate
	// One that names other identities stays, once for each set: an erasure finds their logs through it.
	if !d.identities(&d.rows[original]).Includes(d.identities(r)) {
		original = d.ids.note(r.hash(r.nonce)+uint64(r.set)+1, i)
	}
	if original != i {
		r.fate = dropped
		d.rows[original].touched = d.rows[original].touched || r.touched
	}
}

// resolveMissingNonces makes duplicates of the rows without a nonce whose id and package also came with one.
func (d *Draft) resolveMissingNonces() {
	d.nonces.reset(len(d.rows))
	for i := range d.rows {
		if r := &d.rows[i]; r.nonce != 0 {
			d.nonces.note(r.hash(0), i)
		}
	}
	for i := range d.rows {
		if r := &d.rows[i]; r.nonce == 0 && r.fate == kept {
			if original := d.nonces.note(r.hash(0), i); original != i {
				d.resolveDuplicate(i, original)
			}
		}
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
