package logformat

import (
	"iter"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Draft is one log while it is changed: Load it, Add impressions, Resolve it and
// Encode it. One Draft serves log after log. The zero Draft is ready.
type Draft struct {
	arena
	owner identity.Key
	rows  []row
	sets  numbering[identity.Set]
	// summary is set if rows are only the head's.
	summary *Summary
	// firstSegment is the size of the stored log's first segment.
	firstSegment int

	// The rest is scratch space.
	ids, nonces firsts
	unsorted    []row
	renumbered  []int32
	usedSets    []identity.Set
}

// row is a stored record or an added impression, in a Draft.
type row struct {
	at    int64
	id    ImpressionID
	pkg   catalog.Fingerprint
	nonce NonceHash
	// set is an index into the draft's sets.
	set int32
	// number is the one given to Add, or wasStored.
	number  int32
	fate    fate
	outcome Outcome
	// touched says that this row, or a duplicate of it, was added.
	touched bool
}

const wasStored = -1

// fate says whether a row stays in its log.
type fate uint8

const (
	kept fate = iota
	// shadowed stays and does not count: see Record.
	shadowed
	dropped
	// evicted would count, but the log is full.
	evicted
)

func (r *row) added() bool { return r.number != wasStored }
func (r *row) stays() bool { return r.fate == kept || r.fate == shadowed }

// Load starts on an owner's stored log. After an error the draft is empty.
func (d *Draft) Load(owner identity.Key, stored Stored) error {
	d.owner, d.rows, d.firstSegment, d.summary = owner, d.rows[:0], 0, stored.Summary
	d.sets.reset()
	for i := 0; d.summary != nil && i < len(d.summary.sets); i++ {
		d.sets.of(d.summary.sets[i])
	}
	data := stored.Segments()
	for rest := data; len(rest) > 0; {
		s, after, err := d.readSegment(owner, rest)
		if err == nil {
			err = d.loadSegment(&s)
		}
		if err != nil {
			d.rows = d.rows[:0]
			return err
		}
		rest = after
		if d.firstSegment == 0 {
			d.firstSegment = len(data) - len(rest)
		}
	}
	return nil
}

func (d *Draft) loadSegment(s *segment) error {
	d.renumbered = d.renumbered[:0]
	for _, set := range s.sets {
		d.renumbered = append(d.renumbered, d.sets.of(set))
	}
	for i := range s.records {
		r := &s.records[i]
		if s.Identities(r) == "" {
			return ErrUnreadable
		}
		d.rows = append(d.rows, row{at: r.At(), id: r.id(), pkg: r.Package(), nonce: r.nonce(), set: d.renumbered[r.set()], number: wasStored})
	}
	return nil
}

// FirstSegmentSize is how many bytes of the stored log were written in one piece. The rest was appended.
func (d *Draft) FirstSegmentSize() int { return d.firstSegment }

// Add adds an impression. number is where Outcomes puts its outcome.
func (d *Draft) Add(i *Impression, number int32) {
	d.rows = append(d.rows, row{at: i.At, id: i.ID, pkg: i.Package, nonce: i.Nonce, set: d.sets.of(i.Identities), number: number, touched: true})
}

func (d *Draft) identities(r *row) identity.Set { return d.sets.values[r.set] }

func (d *Draft) impression(r *row) Impression {
	return Impression{At: r.at, ID: r.id, Package: r.pkg, Identities: d.identities(r), Nonce: r.nonce}
}

// All yields everything that was loaded or added, whether it counts or not.
func (d *Draft) All() iter.Seq[Impression] {
	return func(yield func(Impression) bool) {
		for i := range d.rows {
			if !yield(d.impression(&d.rows[i])) {
				return
			}
		}
	}
}

// Newest returns the time of a resolved draft's last impression, or zero.
func (d *Draft) Newest() int64 {
	for i := range slices.Backward(d.rows) {
		if d.rows[i].stays() {
			return d.rows[i].at
		}
	}
	return 0
}

// Encode writes a resolved draft as one segment, or gives nil if it is empty.
func (d *Draft) Encode() []byte { return d.encode(d.rows, false) }

// EncodeAdded is Encode for the added impressions alone. The result can be appended to the stored log.
func (d *Draft) EncodeAdded() []byte { return d.encode(d.rows, true) }

func (d *Draft) encode(rows []row, onlyAdded bool) []byte {
	d.renumbered = append(d.renumbered[:0], make([]int32, len(d.sets.values))...)
	d.usedSets = d.usedSets[:0]
	wanted := func(r *row) bool { return r.stays() && (r.added() || !onlyAdded) }
	count := 0
	for i := range rows {
		if r := &rows[i]; wanted(r) {
			count++
			if d.renumbered[r.set] == 0 {
				d.usedSets = append(d.usedSets, d.identities(r))
				d.renumbered[r.set] = int32(len(d.usedSets))
			}
		}
	}
	if count == 0 {
		return nil
	}
	data, records := d.writeSegment(d.owner, d.usedSets, count)
	for i := range rows {
		if r := &rows[i]; wanted(r) {
			records[0].fill(r, d.renumbered[r.set]-1)
			records = records[1:]
		}
	}
	return data
}
