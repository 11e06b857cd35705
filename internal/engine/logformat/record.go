package logformat

import (
	"cmp"
	"encoding/binary"
	"unsafe"

	"example.com/capline/pkg/catalog"
)

// Record is one impression in a log, in little-endian fields:
//
//	2 bytes  its set's index in the segment; the top bit marks a shadow
//	6 bytes  time in Unix milliseconds
//	8 bytes  ImpressionID
//	6 bytes  catalog.Fingerprint
//	6 bytes  NonceHash
//
// A shadow did not count when it was written, and is kept because it may yet: its token
// was reused, which a play window can allow. Or it is a duplicate with other identities.
type Record [RecordSize]byte

const (
	RecordSize = 28
	shadowBit  = 1 << 15
	low48      = 1<<48 - 1
)

var le = binary.LittleEndian

// At is the impression's time, in Unix milliseconds.
func (r *Record) At() int64 { return int64(le.Uint64(r[:]) >> 16) }

func (r *Record) Package() catalog.Fingerprint { return catalog.Fingerprint(le.Uint64(r[16:]) & low48) }

func (r *Record) set() int         { return int(le.Uint16(r[:]) &^ shadowBit) }
func (r *Record) shadow() bool     { return le.Uint16(r[:])&shadowBit != 0 }
func (r *Record) id() ImpressionID { return ImpressionID(le.Uint64(r[8:])) }
func (r *Record) nonce() NonceHash { return NonceHash(le.Uint64(r[20:]) >> 16) }

func (r *Record) fill(from *row, set int32) {
	if from.fate == shadowed {
		set |= shadowBit
	}
	le.PutUint64(r[:], uint64(from.at)<<16|uint64(set))
	le.PutUint64(r[8:], uint64(from.id))
	le.PutUint64(r[20:], uint64(from.nonce)<<16)
	le.PutUint32(r[16:], uint32(from.pkg))
	le.PutUint16(r[20:], uint16(from.pkg>>32))
}

// compare orders records by time, id, package and nonce.
func (r *Record) compare(other *Record) int {
	return cmp.Or(cmp.Compare(r.At(), other.At()), cmp.Compare(r.id(), other.id()), cmp.Compare(r.Package(), other.Package()), cmp.Compare(r.nonce(), other.nonce()))
}

// after is in that order. A shadow that has all four in common with its original follows it.
func (r *Record) after(other *Record) bool {
	if r.At() != other.At() {
		return r.At() > other.At()
	}
	if r.sameImpression(other) {
		return r.shadow()
	}
	return r.compare(other) > 0
}

// compareRows is the same order.
func compareRows(a, b row) int {
	if a.at != b.at {
		return cmp.Compare(a.at, b.at)
	}
	return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.pkg, b.pkg), cmp.Compare(a.nonce, b.nonce))
}

// sameImpression reports whether two records agree in all but their sets.
func (r *Record) sameImpression(other *Record) bool {
	return r.At() == other.At() && r.id() == other.id() && r.Package() == other.Package() && r.nonce() == other.nonce()
}

// asRecords views bytes as records, without a copy. A record is bytes, so any address suits it.
func asRecords(data []byte) []Record {
	if len(data) < RecordSize {
		return nil
	}
	return unsafe.Slice((*Record)(data), len(data)/RecordSize)
}
