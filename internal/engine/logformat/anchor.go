package logformat

import (
	"encoding/binary"
	"slices"

	"example.com/capline/pkg/identity"
)

// Anchor returns the identity under which an impression with these identities is indexed.
// The anchor's log names the others.
func Anchor(identities identity.Set) identity.Key { return identities.At(0) }

// Rank is a uniformly random number for a key. Its first bytes are not: an anchor is its set's lowest key.
func Rank(key identity.Key) uint64 { return binary.BigEndian.Uint64(key[8:]) }

func (d *Draft) ownerIsAnchor(r *row) bool {
	return string(d.identities(r)[:identity.KeySize]) == string(d.owner[:])
}

// ToIndex passes on the impressions of a resolved draft whose anchors an index
// must gain, if it lists each anchor once for a package and a period of some milliseconds.
//
// That is the first impression of a package and period, also when it is added
// again: a failover may have lost the index's write and kept the log's.
func (d *Draft) ToIndex(period int64, index func(Impression)) {
	d.ids.reset(len(d.rows))
	full := false
	for i := range d.rows {
		r := &d.rows[i]
		full = full || r.fate == evicted
		if r.stays() && d.ownerIsAnchor(r) && d.ids.note(uint64(r.pkg)|uint64(r.at/period)<<48, i) == i && r.touched &&
			(d.summary == nil || !d.summary.indexed(d.owner, r.pkg, r.at/period*period)) {
			index(d.impression(r))
		}
	}
	if full {
		d.indexEvicted(index)
	}
}

// indexEvicted makes anchors of the identities that a full log is about to stop naming.
func (d *Draft) indexEvicted(index func(Impression)) {
	d.ids.reset(len(d.rows))
	for i := range slices.Backward(d.rows) {
		r := &d.rows[i]
		if r.fate == dropped || !d.ownerIsAnchor(r) {
			continue
		}
		if newest := d.ids.note(uint64(r.pkg)^uint64(r.set)*golden, i) == i; newest && r.fate == evicted {
			for other := d.impression(r); other.Identities.Len() > 1; {
				other.Identities = other.Identities[identity.KeySize:]
				index(other)
			}
		}
	}
}
