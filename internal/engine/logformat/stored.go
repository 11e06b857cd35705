package logformat

import (
	"slices"

	"github.com/zeebo/xxh3"
)

// Stored is as much of a log's bytes as has been read.
//
// A short log is all in its head. So that an impression does not cost more the more
// there are before it, a long one has its older segments in a sealed part, which counting
// seldom reads. It reads the sealed part's Summary instead. The head then starts with a seal:
//
//	version  1 byte: sealVersion
//	hash     8 bytes, little-endian: XXH3 of the summary that goes with this head
//
// The first segment after it, which may be empty, is known to bear on nothing that is sealed.
// The head and the sealed part are the truth, and may overlap. The summary only saves time.
type Stored struct {
	Head []byte
	// Summary is set if it can stand in for the sealed part. Otherwise Sealed is, if the head has a seal.
	Summary *Summary
	Sealed  []byte
}

const (
	sealVersion = 2
	sealSize    = 9
)

// IsSealed reports whether a head has a seal, and so is not the whole log.
func IsSealed(head []byte) bool { return len(head) >= sealSize && head[0] == sealVersion }

// splitSeal returns a head's seal, if it has one, and its segments.
func splitSeal(head []byte) (seal, segments []byte) {
	if IsSealed(head) {
		return head[:sealSize], head[sealSize:]
	}
	return nil, head
}

func sealOf(summary []byte) []byte { return le.AppendUint64([]byte{sealVersion}, xxh3.Hash(summary)) }

// Segments returns those of the sealed part, if it was read, and of the head.
func (s Stored) Segments() []byte {
	_, segments := splitSeal(s.Head)
	switch {
	case len(s.Sealed) == 0:
		return segments
	case len(segments) == 0:
		return s.Sealed
	}
	return slices.Concat(s.Sealed, segments)
}

// emptySegment has no keys, no sets and no records.
var emptySegment = []byte{formatVersion, 0, 0, 0}

// WithSegment returns a head that has the same seal as another, if any, and one segment that has been held against that seal's summary.
func WithSegment(head, segment []byte) []byte {
	seal, _ := splitSeal(head)
	if seal == nil {
		return segment
	}
	if segment == nil {
		segment = emptySegment
	}
	return slices.Concat(seal, segment)
}

// WithoutSummary returns a sealed head whose seal names no summary.
func WithoutSummary(segment []byte) []byte { return WithSegment(sealOf(nil), segment) }
