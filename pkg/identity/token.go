package identity

import (
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"strings"

	"example.com/capline/internal/support/blank"
	"example.com/capline/pkg/seller"
)

// Token is one identity as its provider issued it. It is personal data: never
// log or store it.
type Token struct {
	Type  Type
	Bytes []byte // Type.Size() of them
}

// ErrNoSeller is the error for a publisher's own id that comes without its seller.
var ErrNoSeller = errors.New("a publisher_first_party id needs its seller, since two publishers may give out the same one")

// ParseToken is [ParseTokenFrom] without a seller.
func ParseToken(text string) (Token, error) { return ParseTokenFrom("", text) }

// ParseTokenFrom reads a token that is written as "type:text", such as
// "rampid:abc". [Type.TokenFrom] says how the text is read.
func ParseTokenFrom(from seller.URL, text string) (Token, error) {
	t, value, err := cutType(text)
	if err != nil {
		return Token{}, err
	}
	return t.TokenFrom(from, value)
}

func cutType(text string) (Type, string, error) {
	name, value, found := strings.Cut(text, ":")
	if !found {
		return 0, "", errors.New("an identity is written as type:token, such as rampid:abc")
	}
	t, err := ParseType(blank.Trim(name))
	return t, value, err
}

// UnmarshalText parses text as [ParseToken] does.
func (t *Token) UnmarshalText(text []byte) (err error) {
	*t, err = ParseToken(string(text))
	return err
}

// Token is [Type.TokenFrom] without a seller.
func (t Type) Token(text string) (Token, error) { return t.TokenFrom("", text) }

// TokenFrom reads a token of this type from the text that a seller sent. The
// first rule that fits decides:
//
//  1. Surrounding whitespace is dropped.
//  2. A placeholder, such as "0", "undefined", an unfilled macro or the SHA-256 of
//     the empty text, is no identity.
//  3. A maid is a UUID in any usual spelling. An id5, rampid or rampid_derived of
//     exactly the type's size is its own bytes.
//  4. Hex or base64 of the type's size is decoded, however it is spelt or escaped.
//  5. An encrypted value is no identity, because it changes with every refresh.
//  6. Any other text becomes its SHA-512, cut to the type's size. For a
//     publisher_first_party the seller and a newline come first.
//
// Rules 2 and 5 give an [*UnusableError]. Only rule 6 uses the seller, and gives
// [ErrNoSeller] when it needs one that is empty. No error repeats the text.
func (t Type) TokenFrom(from seller.URL, sent string) (Token, error) {
	if t.Size() == 0 {
		return Token{}, errType
	}
	text := blank.Trim(sent)
	token := Token{t, []byte(text)}
	if !t.isOwnText() || len(text) != t.Size() {
		token.Bytes = decode(sent, t.Size())
	}
	switch {
	case isPlaceholderText(text) || token.Bytes != nil && token.isPlaceholder() || t.Size() != sha256.Size && isPlaceholderHash(sent):
		return Token{}, &UnusableError{t, Placeholder}
	case token.Bytes != nil:
		return token, nil
	case t.isEncrypted(text):
		return Token{}, &UnusableError{t, Encrypted}
	case t == PublisherFirstParty && from == "":
		return Token{}, ErrNoSeller
	case t == PublisherFirstParty:
		text = string(from) + "\n" + text
	}
	return Token{t, hashText(text, t.Size())}, nil
}

// isOwnText holds for the types whose tokens adcp-go takes as they are written.
func (t Type) isOwnText() bool { return t == ID5 || t == RampID || t == RampIDDerived }

func hashText(text string, size int) []byte {
	sum := sha512.Sum512([]byte(text))
	return sum[:size]
}

// Reason says why what was sent as an identity is none.
type Reason string

// The reasons.
const (
	// Placeholder stands for "no id".
	Placeholder Reason = "placeholder"
	// Encrypted differs with every refresh. A caller that can decrypt or resolve
	// the value does so on this reason, and reads the result as a token.
	Encrypted Reason = "encrypted"
	// Blocked is blocked in the catalog.
	Blocked Reason = "blocked"
	// Unsupported has a type that TMPX lacks, or is a World ID that cannot be verified.
	Unsupported Reason = "unsupported"
)

// UnusableError says that a token is no identity, and why.
type UnusableError struct {
	Type   Type
	Reason Reason
}

func (e *UnusableError) Error() string {
	why := "it is " + string(e.Reason)
	switch e.Reason {
	case Placeholder:
		why = `it is empty, or a placeholder for "no id"`
	case Encrypted:
		why += ", and changes with every refresh; give the decrypted id"
	case Unsupported:
		why = "its relying party is not one of those that are configured"
	case Blocked:
	}
	return fmt.Sprintf("this %s is no identity: %s", e.Type, why)
}
