package identity

import (
	"bytes"
	"encoding/hex"
	"errors"
)

// KeySize is the length of a Key in bytes.
const KeySize = 16

// Key names one identity in events, exposure logs and cap state. It is a hash
// of the identity's token, so raw tokens go no further than ingest.
type Key [KeySize]byte

// The error never repeats the text: it may be a raw token in the wrong place.
var errKey = errors.New("an identity key is 32 hex digits")

// ParseKey reads a key from its 32 hex digits, in either case.
func ParseKey(text string) (Key, error) {
	var k Key
	err := k.UnmarshalText([]byte(text))
	return k, err
}

// String gives the key's 32 lowercase hex digits.
func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Compare orders keys by their bytes.
func (k Key) Compare(other Key) int { return bytes.Compare(k[:], other[:]) }

// AppendHex appends the key's 32 lowercase hex digits to b.
func (k Key) AppendHex(b []byte) []byte { return hex.AppendEncode(b, k[:]) }

// MarshalText implements encoding.TextMarshaler.
func (k Key) MarshalText() ([]byte, error) { return k.AppendHex(nil), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Key) UnmarshalText(text []byte) error {
	if len(text) != 2*KeySize {
		return errKey
	}
	if _, err := hex.Decode(k[:], text); err != nil {
		return errKey
	}
	return nil
}
