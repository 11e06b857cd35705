package logformat

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"example.com/capline/pkg/identity"
)

// A stored log is one or more segments, back to back. A segment is:
//
//	version   1 byte: formatVersion
//	keys      uvarint
//	sets      uvarint
//	records   uvarint
//	each key  16 bytes: the other identities that its impressions carry, numbered from 1
//	each set  1 byte n, and n uvarints: its identities' numbers in ascending order of key; 0 is the log's own
//	each record, by time and then id; see Record
//
// Within a segment, duplicates are already resolved. Nearly every
// log is a single segment, and is evaluated where it lies. More segments come
// from writers that raced, and from appends to a long log.
const formatVersion = 1

// ErrUnreadable says that a stored log is damaged, or was written by another program or a later release.
var ErrUnreadable = errors.New("an exposure log is not in a format that this release reads")

// segment is a decoded segment. Its records alias the stored bytes.
type segment struct {
	sets    []identity.Set
	records []Record
}

// Identities returns those of a record, or the empty set if it is damaged. Checking here and not when
// decoding lets a reader that stops early leave the other records untouched.
func (s *segment) Identities(r *Record) identity.Set {
	if r.set() >= len(s.sets) {
		return ""
	}
	return s.sets[r.set()]
}

func (s *segment) impression(r *Record) Impression {
	return Impression{At: r.At(), ID: r.id(), Package: r.Package(), Identities: s.Identities(r), Nonce: r.nonce()}
}

// arena hands out memory for the many small pieces of one batch. It never reuses any.
type arena struct {
	bytes slab[byte]
	sets  slab[identity.Set]
	// keys and members are writeSegment's scratch space.
	keys    numbering[identity.Key]
	members []byte
}

// readSegment decodes the first segment of an owner's log, and returns what follows it.
func (a *arena) readSegment(owner identity.Key, data []byte) (s segment, rest []byte, err error) {
	if len(data) == 0 || data[0] != formatVersion {
		return s, nil, ErrUnreadable
	}
	keys, data := readCount(data[1:])
	sets, data := readCount(data)
	records, data := readCount(data)
	if keys < 0 || sets < 0 || records < 0 || len(data) < keys*identity.KeySize {
		return s, nil, ErrUnreadable
	}
	others, data := data[:keys*identity.KeySize], data[keys*identity.KeySize:]
	s.sets = a.sets.take(sets)
	for i := range s.sets {
		if s.sets[i], data = a.readSet(data, owner, others); s.sets[i] == "" {
			return segment{}, nil, ErrUnreadable
		}
	}
	if len(data) < records*RecordSize {
		return segment{}, nil, ErrUnreadable
	}
	s.records = asRecords(data[:records*RecordSize])
	return s, data[records*RecordSize:], nil
}

// readCount reads a number of things that each take a byte or more, or gives -1.
func readCount(data []byte) (int, []byte) {
	n, size := binary.Uvarint(data)
	if size <= 0 || n > uint64(len(data)) {
		return -1, nil
	}
	return int(n), data[size:]
}

// readSet gives the empty set for one that is damaged.
func (a *arena) readSet(data []byte, owner identity.Key, others []byte) (identity.Set, []byte) {
	if len(data) == 0 || data[0] == 0 || data[0] > identity.MaxPerImpression {
		return "", nil
	}
	set := a.bytes.take(int(data[0]) * identity.KeySize)
	data = data[1:]
	for rest := set; len(rest) > 0; rest = rest[identity.KeySize:] {
		number, size := binary.Uvarint(data)
		switch {
		case size <= 0 || number > uint64(len(others)/identity.KeySize):
			return "", nil
		case number == 0:
			*(*identity.Key)(rest) = owner
		default:
			*(*identity.Key)(rest) = identity.Key(others[(number-1)*identity.KeySize:])
		}
		data = data[size:]
	}
	return identity.Set(unsafe.String(&set[0], len(set))), data
}

// writeSegment encodes an owner's sets, and leaves room for the records.
func (a *arena) writeSegment(owner identity.Key, sets []identity.Set, count int) (data []byte, records []Record) {
	a.keys.reset()
	a.keys.of(owner)
	a.members = a.members[:0]
	for _, set := range sets {
		a.members = append(a.members, byte(set.Len()))
		for key := range set.All() {
			a.members = binary.AppendUvarint(a.members, uint64(a.keys.of(key)))
		}
	}
	others := a.keys.values[1:]

	data = a.bytes.take(1 + 3*binary.MaxVarintLen32 + len(others)*identity.KeySize + len(a.members) + count*RecordSize)
	data = append(data[:0], formatVersion)
	for _, n := range [...]int{len(others), len(sets), count} {
		data = binary.AppendUvarint(data, uint64(n))
	}
	for i := range others {
		data = append(data, others[i][:]...)
	}
	data = append(data, a.members...)
	start := len(data)
	data = data[:start+count*RecordSize]
	return data, asRecords(data[start:])
}
