package identity

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"
)

// Token is one identity as its provider issued it. It is personal data: never
// log or store it.
type Token struct {
	Type  Type
	Bytes []byte // Type.Size() of them
}

// ParseToken reads a token that is written as "type:text", such as
// "rampid:abc". [Type.Token] says how the text is read.
func ParseToken(text string) (Token, error) {
	name, value, found := strings.Cut(text, ":")
	if !found {
		return Token{}, errors.New("an identity is written as type:token, such as rampid:abc")
	}
	t, err := ParseType(strings.TrimSpace(name))
	if err != nil {
		return Token{}, err
	}
	return t.Token(strings.TrimSpace(value))
}

// UnmarshalText parses text as [ParseToken] does.
func (t *Token) UnmarshalText(text []byte) (err error) {
	*t, err = ParseToken(string(text))
	return err
}

// Token reads a token of this type from text. The first rule that fits holds:
//
//  1. A maid is a UUID, in any case.
//  2. An id5, rampid or rampid_derived of exactly the type's size is its own bytes.
//  3. Hex or base64 of the type's size is decoded.
//  4. Any other text becomes its SHA-512, cut to the type's size.
func (t Type) Token(text string) (Token, error) {
	switch {
	case t.Size() == 0:
		return Token{}, errType
	case text == "":
		return Token{}, fmt.Errorf("the %s token is empty", t)
	}
	return Token{Type: t, Bytes: t.decode(text)}, nil
}

// The encodings are strict, so that no two texts decode to one token.
var encodings = []func(string) ([]byte, error){
	hex.DecodeString,
	base64.StdEncoding.Strict().DecodeString,
	base64.RawStdEncoding.Strict().DecodeString,
	base64.URLEncoding.Strict().DecodeString,
	base64.RawURLEncoding.Strict().DecodeString,
}

func (t Type) decode(text string) []byte {
	const dashedUUID = 36
	switch {
	case t == MAID && len(text) == dashedUUID:
		if id, err := uuid.Parse(text); err == nil {
			return id[:]
		}
	case (t == ID5 || t == RampID || t == RampIDDerived) && len(text) == t.Size():
		return []byte(text)
	}
	for _, decode := range encodings {
		if raw, err := decode(text); err == nil && len(raw) == t.Size() {
			return raw
		}
	}
	sum := sha512.Sum512([]byte(text))
	return sum[:t.Size()]
}
