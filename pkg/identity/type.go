package identity

import (
	"errors"
	"strconv"
	"strings"
)

// Type is a kind of identity, numbered as in AdCP's TMPX registry.
type Type uint8

// The registry's types. Their numbers never change.
const (
	UID2 Type = iota + 1
	EUID
	ID5
	RampID
	RampIDDerived
	MAID
	PairID
	HashedEmail
	PublisherFirstParty
	WorldID
)

// maxTokenSize is the largest size in the registry.
const maxTokenSize = 48

var registry = [...]struct {
	name string
	size int
}{
	UID2:                {"uid2", 32},
	EUID:                {"euid", 32},
	ID5:                 {"id5", 32},
	RampID:              {"rampid", 32},
	RampIDDerived:       {"rampid_derived", 48},
	MAID:                {"maid", 16},
	PairID:              {"pairid", 32},
	HashedEmail:         {"hashed_email", 32},
	PublisherFirstParty: {"publisher_first_party", 32},
	WorldID:             {"world_id_nullifier", 48},
}

// The error never repeats the text: it may be a raw token in the wrong place.
var errType = func() error {
	var names []string
	for t := UID2; t <= WorldID; t++ {
		names = append(names, t.String())
	}
	return errors.New("an identity's type is one of " + strings.Join(names, ", "))
}()

// ParseType reads a type from its AdCP name, in any case.
func ParseType(name string) (Type, error) {
	for t := UID2; t <= WorldID; t++ {
		if strings.EqualFold(name, registry[t].name) {
			return t, nil
		}
	}
	return 0, errType
}

// Size is the length in bytes of the type's tokens, or 0 for an unknown type.
func (t Type) Size() int {
	if int(t) >= len(registry) {
		return 0
	}
	return registry[t].size
}

// String gives the type's AdCP name.
func (t Type) String() string {
	if t.Size() == 0 {
		return "type " + strconv.Itoa(int(t))
	}
	return registry[t].name
}

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}
