package offer

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// holdPrefix and an identity's key name a string of holds, back to back.
const holdPrefix = "holds:v1:"

// Store is the part of store.Store that holds need.
type Store interface {
	Get(ctx context.Context, names []string) ([][]byte, error)
	Update(ctx context.Context, updates []store.Update) (exact []bool, err error)
}

// holdID names what one answer holds of one label.
type holdID struct {
	nonce logformat.NonceHash
	label labelHash
}

type labelHash uint64

func hashOf(label policy.Label) labelHash { return labelHash(xxh3.HashString(string(label))) }

// hold is stored as its fields in order, little-endian.
type hold struct {
	holdID
	// endsAt is in Unix seconds.
	endsAt uint32
	// offered is how many packages with the label the answer offers.
	offered uint16
	// revision counts the answer's writes. Its latest says what it holds.
	revision uint16
}

const holdSize = 24

var (
	le = binary.LittleEndian

	errDamagedHolds = errors.New("the holds of one of the request's identities cannot be read")
)

func (h hold) append(b []byte) []byte {
	b = le.AppendUint64(le.AppendUint64(b, uint64(h.nonce)), uint64(h.label))
	return le.AppendUint16(le.AppendUint16(le.AppendUint32(b, h.endsAt), h.offered), h.revision)
}

// holds has the latest revision of each hold.
type holds map[holdID]hold

// add takes in those of an identity's stored holds that end after a Unix second.
func (all holds) add(data []byte, after int64) error {
	if len(data)%holdSize != 0 {
		return errDamagedHolds
	}
	for ; len(data) > 0; data = data[holdSize:] {
		h := hold{holdID{logformat.NonceHash(le.Uint64(data)), labelHash(le.Uint64(data[8:]))}, le.Uint32(data[16:]), le.Uint16(data[20:]), le.Uint16(data[22:])}
		if int64(h.endsAt) > after && h.revision >= all[h.holdID].revision {
			all[h.holdID] = h
		}
	}
	return nil
}

// keptFor is how long a hold is stored after its end, in seconds. A request that
// began before that end, or on a clock that is behind, must still find it.
const keptFor = 30

// addHolds returns the update that adds holds to an identity's stored ones, and drops those that are of no more use.
func addHolds(name string, stored []byte, added []hold, now int64) store.Update {
	u := store.Update{Name: name, Rewrite: true, Old: stored}
	for _, h := range added {
		u.Added, u.ExpireAt = h.append(u.Added), int64(h.endsAt)+keptFor
	}
	for ; len(stored) >= holdSize; stored = stored[holdSize:] {
		if until := int64(le.Uint32(stored[16:])) + keptFor; until > now {
			u.New, u.ExpireAt = append(u.New, stored[:holdSize]...), max(u.ExpireAt, until)
		}
	}
	u.New = append(u.New, u.Added...)
	return u
}
