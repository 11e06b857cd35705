package logformat

import (
	"bytes"
	"encoding/binary"
	"slices"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Summary has what counting needs of a sealed part, in 10 bytes for each impression
// that counts: its time, its package, its identities, and a tag that a later report of it
// or of its token would have too. Its bytes are:
//
//	version   1 byte: sealVersion
//	uvarints  the fields of summaryHeader, and the numbers of packages and impressions
//	sets      a segment without records
//	packages  6 bytes each: catalog.Fingerprint
//	columns   for each impression, oldest first: its milliseconds since oldest (5 bytes); then
//	          its package's number and its set's (1 byte, or 2 if there are over 256); then its tag (3)
type Summary struct {
	summaryHeader
	// Bytes is the summary as it is stored.
	Bytes []byte
	seal  []byte

	sets                       []identity.Set
	packages                   []catalog.Fingerprint
	count                      int
	times                      []byte
	packageNumbers, setNumbers column
	tags                       []byte
}

type summaryHeader struct {
	// The catalog's revision and the replay window decided which impressions count.
	revision, replayWindow int64
	// oldest and newest bound the times of all that is sealed, in Unix milliseconds.
	oldest, newest int64
	// kinds has a bit for each kind of tag in it.
	kinds int64
	// appended is how many records the sealed part has gained since it was written in one piece.
	appended int64
}

func (h *summaryHeader) fields() []*int64 {
	return []*int64{&h.revision, &h.replayWindow, &h.oldest, &h.newest, &h.kinds, &h.appended}
}

// column is numbers of one or two bytes each.
type column struct {
	data  []byte
	width int
}

func widthFor(distinct int) int { return 1 + min(1, (distinct-1)>>8) }

func (c column) at(i int) int {
	if c.width == 1 {
		return int(c.data[i])
	}
	return int(le.Uint16(c.data[2*i:]))
}

const (
	timeSize        = 5
	tagSize         = 3
	fingerprintSize = 6
)

// The kinds of tag.
const (
	tagOfNonce = 1 << iota
	tagOfID
)

// tag is 24 bits of a record's nonce or, without one, of its id. Among 1,000 others it is
// found by chance once in 5,000 times, which then costs a read of the sealed part.
type tag [tagSize]byte

func tagOf(id ImpressionID, nonce NonceHash) (t tag, kind int64) {
	bits, kind := uint64(nonce), int64(tagOfNonce)
	if nonce == 0 {
		bits, kind = uint64(id), tagOfID
	}
	return tag{byte(bits), byte(bits >> 8), byte(bits >> 16)}, kind
}

// at reads past a time's 5 bytes, into the columns that follow.
func (s *Summary) at(i int) int64 { return s.oldest + int64(le.Uint64(s.times[i*timeSize:])&(1<<40-1)) }

// ReadSummary decodes an owner's summary, or gives nil if it is absent or damaged.
func (d *Decoder) ReadSummary(owner identity.Key, data []byte) *Summary {
	if len(data) == 0 || data[0] != sealVersion {
		return nil
	}
	s, rest := &Summary{Bytes: data, seal: sealOf(data)}, data[1:]
	for _, field := range s.fields() {
		value, size := binary.Uvarint(rest)
		if size <= 0 || value > low48 {
			return nil
		}
		*field, rest = int64(value), rest[size:]
	}
	packages, rest := readCount(rest)
	s.count, rest = readCount(rest)
	sets, rest, err := d.draft.readSegment(owner, rest)
	s.sets, s.packageNumbers.width, s.setNumbers.width = sets.sets, widthFor(max(1, packages)), widthFor(max(1, len(sets.sets)))
	if err != nil || packages < 0 || s.count < 0 || len(rest) != packages*fingerprintSize+s.count*(timeSize+s.packageNumbers.width+s.setNumbers.width+tagSize) {
		return nil
	}
	s.packages = make([]catalog.Fingerprint, packages)
	for i := range s.packages {
		s.packages[i], rest = catalog.Fingerprint(uint64(le.Uint32(rest))|uint64(le.Uint16(rest[4:]))<<32), rest[fingerprintSize:]
	}
	s.times = rest
	s.packageNumbers.data = rest[s.count*timeSize:]
	s.setNumbers.data = s.packageNumbers.data[s.count*s.packageNumbers.width:]
	s.tags = s.setNumbers.data[s.count*s.setNumbers.width:]
	return s
}

// Fits reports whether a summary is the one that a head's seal names. It may be nil.
func (s *Summary) Fits(head []byte) bool { return s != nil && bytes.HasPrefix(head, s.seal) }

// StandsIn reports whether a summary can take the place of the sealed part beside a head: that it fits
// the head, that no change has outdated it, and that nothing in the head bears on anything sealed.
func (d *Decoder) StandsIn(s *Summary, owner identity.Key, head []byte) bool {
	if !s.Fits(head) || s.replayWindow != d.ReplayWindow || d.Snapshot.PlayWindowsChangedSince(catalog.Revision(s.revision)) || s.NamesErased(d.Snapshot) {
		return false
	}
	_, rest, err := d.draft.readSegment(owner, head[sealSize:])
	for err == nil && len(rest) > 0 {
		var appended segment
		appended, rest, err = d.draft.readSegment(owner, rest)
		if slices.ContainsFunc(appended.records, func(r Record) bool { return !s.precedes(r.At(), r.id(), r.nonce()) }) {
			return false
		}
	}
	return err == nil
}

// NamesErased reports whether a summary may have an impression of an identity that is erased from it.
func (s *Summary) NamesErased(snapshot *catalog.Snapshot) bool {
	return slices.ContainsFunc(s.sets, func(set identity.Set) bool { return Redact(snapshot, set, s.oldest) != set })
}

// Precedes reports whether an impression is later than all that is sealed,
// and for certain repeats none of it and shares a token with none of it.
func (s *Summary) Precedes(i *Impression) bool { return s.precedes(i.At, i.ID, i.Nonce) }

func (s *Summary) precedes(at int64, id ImpressionID, nonce NonceHash) bool {
	t, kind := tagOf(id, nonce)
	// Tags of different kinds cannot be compared, and one report of an impression may have dropped the nonce.
	return at > s.newest && s.kinds&^kind == 0 && !bytes.Contains(s.tags, t[:])
}

// Before reports whether all that is sealed is from before a time in Unix milliseconds.
func (s *Summary) Before(at int64) bool { return s.newest < at }

// IsUntidy reports whether the sealed part should be written anew, because it is in many pieces or holds what has long expired.
func (s *Summary) IsUntidy(limits Limits) bool {
	const day = 24 * 60 * 60 * 1000
	return s.appended > int64(s.count/4+128) || s.oldest < limits.Oldest-day
}

// Appended is how many records the sealed part has gained since it was written in one piece.
func (s *Summary) Appended() int { return int(s.appended) }

// Len is how many sealed impressions count.
func (s *Summary) Len() int { return s.count }

// indexed reports whether an impression of a package, since a time, has the owner as its anchor.
func (s *Summary) indexed(owner identity.Key, pkg catalog.Fingerprint, since int64) bool {
	number := slices.Index(s.packages, pkg)
	for i := s.count - 1; number >= 0 && i >= 0 && s.at(i) >= since; i-- {
		if s.packageNumbers.at(i) == number && s.setNumbers.at(i) < len(s.sets) && Anchor(s.sets[s.setNumbers.at(i)]) == owner {
			return true
		}
	}
	return false
}
