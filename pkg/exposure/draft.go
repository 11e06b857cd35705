package exposure

import (
	"cmp"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

const (
	// MaxImpressions is how many of an identity's newest impressions its log keeps.
	MaxImpressions = 20_000
	// maxShadows keeps a seller that repeats one id from filling a log.
	maxShadows = 1_000
)

// fate says whether an entry stays in its log.
type fate uint8

const (
	kept fate = iota
	// shadowed stays and does not count: see record.
	shadowed
	dropped
	// evicted would count, but the log is full.
	evicted
)

// entry is a record, or an arriving impression, while its log is being worked on.
type entry struct {
	at    int64
	id    ImpressionID
	pkg   catalog.Fingerprint
	nonce nonceHash
	// set is an index into the draft's sets.
	set int32
	// arrival is the impression's place in its batch, or stored.
	arrival int32
	fate    fate
	outcome Outcome
	// touched says that this entry, or a duplicate of it, has just arrived.
	touched bool
}

const stored = -1

func (e *entry) arrived() bool { return e.arrival != stored }
func (e *entry) stays() bool   { return e.fate == kept || e.fate == shadowed }

func compareEntries(a, b entry) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.id, b.id)) }

// draft is one log in the making. It is reused from log to log.
type draft struct {
	arena
	owner   identity.Key
	entries []entry
	sets    numbering[identity.Set]
	// head is the size of the stored log's first segment.
	head int

	ids, nonces firsts
	spare       []entry
	renumbered  []int32
	usedSets    []identity.Set
}

// load starts on an owner's stored log.
func (d *draft) load(owner identity.Key, data []byte) error {
	d.owner, d.entries, d.head = owner, d.entries[:0], 0
	d.sets.reset()
	for rest := data; len(rest) > 0; {
		s, after, err := d.readSegment(owner, rest)
		if err != nil {
			d.entries = d.entries[:0]
			return err
		}
		d.renumbered = d.renumbered[:0]
		for _, set := range s.sets {
			d.renumbered = append(d.renumbered, d.sets.of(set))
		}
		for i := range s.records {
			r := &s.records[i]
			if s.setOf(r) == "" {
				d.entries = d.entries[:0]
				return ErrUnreadable
			}
			d.entries = append(d.entries, entry{at: r.at(), id: r.id(), pkg: r.pkg(), nonce: r.nonce(), set: d.renumbered[r.set()], arrival: stored})
		}
		if rest = after; d.head == 0 {
			d.head = len(data) - len(rest)
		}
	}
	return nil
}

// setOf returns an entry's identities.
func (d *draft) setOf(e *entry) identity.Set { return d.sets.values[e.set] }

func (d *draft) add(i *Impression, arrival int32) {
	d.entries = append(d.entries, entry{at: i.At, id: i.ID, pkg: i.Package, nonce: i.nonce, set: d.sets.of(i.Identities), arrival: arrival, touched: true})
}

// sort orders the entries, and keeps equal ones as they were. All but the last
// few are usually in order already, so it sorts those and merges them in.
func (d *draft) sort() {
	sorted := 1
	for sorted < len(d.entries) && compareEntries(d.entries[sorted-1], d.entries[sorted]) <= 0 {
		sorted++
	}
	if sorted >= len(d.entries) {
		return
	}
	d.spare = append(d.spare[:0], d.entries[sorted:]...)
	slices.SortStableFunc(d.spare, compareEntries)
	for to, head, tail := len(d.entries)-1, sorted-1, len(d.spare)-1; tail >= 0; to-- {
		if head >= 0 && compareEntries(d.entries[head], d.spare[tail]) > 0 {
			d.entries[to] = d.entries[head]
			head--
		} else {
			d.entries[to] = d.spare[tail]
			tail--
		}
	}
}

// settle decides each entry's fate. Entries before oldest are past the
// retention; both it and replayWindow are in milliseconds.
func (d *draft) settle(oldest, replayWindow int64) {
	d.sort()
	d.ids.reset(len(d.entries))
	d.nonces.reset(len(d.entries))
	for i := range d.entries {
		e := &d.entries[i]
		if e.nonce != 0 && e.at > d.entries[d.nonces.note(uint64(e.nonce), i)].at+replayWindow {
			e.fate, e.outcome = dropped, Replay
		} else if first := d.ids.note(uint64(e.id), i); first != i {
			d.settleDuplicate(i, first)
		}
		if e.at < oldest {
			e.fate = dropped
		}
	}
	if len(d.entries) > maxShadows {
		d.evict()
	}
}

// settleDuplicate keeps a repeat of an id as a shadow if its nonce is new for that id, and drops it otherwise.
func (d *draft) settleDuplicate(i, first int) {
	e := &d.entries[i]
	e.outcome = Duplicate
	if !e.arrived() { // An arrival has overtaken it, and brings no new impression.
		d.entries[first].outcome = Duplicate
	}
	twin := first
	if e.nonce != d.entries[first].nonce {
		twin = d.ids.note(uint64(e.id)^uint64(e.nonce+1)*golden, i)
	}
	if e.fate = shadowed; twin != i {
		e.fate = dropped
		d.entries[twin].touched = d.entries[twin].touched || e.touched
	}
}

// evict keeps the newest MaxImpressions impressions and maxShadows shadows.
func (d *draft) evict() {
	impressions, shadows := 0, 0
	for i := len(d.entries) - 1; i >= 0; i-- {
		switch e := &d.entries[i]; e.fate {
		case kept:
			if impressions++; impressions > MaxImpressions {
				e.fate = evicted
			}
		case shadowed:
			// A shadow that outlived its original would count in its place.
			if shadows++; shadows > maxShadows || impressions >= MaxImpressions {
				e.fate = dropped
			}
		case dropped, evicted:
		}
	}
}

// redact takes erased identities out of the entries, and drops those that the
// owner was erased from. It reports whether it changed any.
func (d *draft) redact(snapshot *catalog.Snapshot) (changed bool) {
	for i := range d.entries {
		e := &d.entries[i]
		if set := Redact(snapshot, d.setOf(e), e.at); e.stays() && set != d.setOf(e) {
			if changed = true; set.Has(d.owner) {
				e.set = d.sets.of(set)
			} else {
				e.fate = dropped
			}
		}
	}
	return changed
}

// encode writes the entries that stay, or only those of them that have just
// arrived, as one segment. It gives nil when there are none.
func (d *draft) encode(onlyArrivals bool) []byte {
	d.renumbered = append(d.renumbered[:0], make([]int32, len(d.sets.values))...)
	d.usedSets = d.usedSets[:0]
	wanted := func(e *entry) bool { return e.stays() && (e.arrived() || !onlyArrivals) }
	count := 0
	for i := range d.entries {
		if e := &d.entries[i]; wanted(e) {
			if count++; d.renumbered[e.set] == 0 {
				d.usedSets = append(d.usedSets, d.setOf(e))
				d.renumbered[e.set] = int32(len(d.usedSets))
			}
		}
	}
	if count == 0 {
		return nil
	}
	data, records := d.writeSegment(d.owner, d.usedSets, count)
	for i := range d.entries {
		if e := &d.entries[i]; wanted(e) {
			records[0].fill(e, d.renumbered[e.set]-1)
			records = records[1:]
		}
	}
	return data
}

// newest returns the time of the last entry that stays, or zero.
func (d *draft) newest() int64 {
	for i := len(d.entries) - 1; i >= 0; i-- {
		if d.entries[i].stays() {
			return d.entries[i].at
		}
	}
	return 0
}
