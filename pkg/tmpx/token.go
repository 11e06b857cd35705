package tmpx

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/cloudflare/circl/hpke"
)

const (
	// SlotSize is the most characters that an ad server's macro carries. A
	// longer token travels in two slots.
	SlotSize = 255

	encSize = 32
	tagSize = 16
)

// Why a token does not open. No error repeats any of it but its kid.
var (
	ErrMalformed  = errors.New("the token is not <kid>.<base64url>, or is too short")
	ErrUnknownKid = errors.New("no private key has the token's kid")
	ErrNotOpened  = errors.New("the token does not open: it was changed or cut on the way, or sealed for another key")
	ErrInvalid    = errors.New("the token opens but is invalid")
)

var (
	suite  = hpke.NewSuite(hpke.KEM_X25519_HKDF_SHA256, hpke.KDF_HKDF_SHA256, hpke.AEAD_ChaCha20Poly1305)
	scheme = hpke.KEM_X25519_HKDF_SHA256.Scheme()
	b64    = base64.RawURLEncoding
)

// Seal returns a token that only the holder of the private key can open.
func (k *Key) Seal(p Plaintext) (string, error) {
	plain, err := p.MarshalBinary()
	if err != nil {
		return "", err
	}
	sender, err := suite.NewSender(k.public, nil)
	if err != nil {
		return "", err
	}
	enc, sealer, err := sender.Setup(nil)
	if err != nil {
		return "", err
	}
	sealed, err := sealer.Seal(plain, nil)
	if err != nil {
		return "", err
	}
	return k.id + "." + b64.EncodeToString(append(enc, sealed...)), nil
}

// SealedLength is the length of the token that Seal returns for p.
func (k *Key) SealedLength(p Plaintext) int {
	return len(k.id) + 1 + b64.EncodedLen(encSize+p.size()+tagSize)
}

// Slots cuts a token into the pieces that macro slots carry, in order.
func Slots(token string) []string {
	var slots []string
	for len(token) > SlotSize {
		slots, token = append(slots, token[:SlotSize]), token[SlotSize:]
	}
	return append(slots, token)
}

// Open opens a token with the key that its kid names. It does not judge the
// token's age.
func (s *KeySet) Open(token string) (Plaintext, error) {
	kid, text, _ := strings.Cut(token, ".")
	sealed, err := b64.DecodeString(text)
	if err != nil || !validKid(kid) || len(sealed) < encSize+tagSize {
		return Plaintext{}, ErrMalformed
	}
	key := s.Key(kid)
	if key == nil || key.private == nil {
		return Plaintext{}, fmt.Errorf("%w, %s", ErrUnknownKid, kid)
	}
	plain, err := key.open(sealed, nil, nil)
	if err != nil {
		return Plaintext{}, ErrNotOpened
	}
	return parsePlaintext(plain)
}

// open costs one X25519. TMPX leaves info and aad empty; the RFC's test vector does not.
func (k *Key) open(sealed, info, aad []byte) ([]byte, error) {
	receiver, err := suite.NewReceiver(k.private, info)
	if err != nil {
		return nil, err
	}
	opener, err := receiver.Setup(sealed[:encSize])
	if err != nil {
		return nil, err
	}
	return opener.Open(sealed[encSize:], aad)
}
