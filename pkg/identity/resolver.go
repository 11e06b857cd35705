package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// partyDigestSize is how much of a World ID token names its relying party.
const partyDigestSize = 16

// Resolver turns tokens into keys. The zero Resolver accepts no World ID
// relying party, and is right for every other type.
type Resolver struct {
	parties map[[partyDigestSize]byte]string
}

// NewResolver returns a Resolver that accepts World ID tokens of the given
// relying parties.
func NewResolver(relyingParties ...string) Resolver {
	parties := make(map[[partyDigestSize]byte]string, len(relyingParties))
	for _, party := range relyingParties {
		party = strings.TrimSpace(party)
		sum := sha256.Sum256([]byte(party))
		parties[[partyDigestSize]byte(sum[:])] = party
	}
	return Resolver{parties}
}

// Keys returns the tokens' keys in the tokens' order, each once, and at most
// MaxPerImpression of them. A placeholder has no key, and neither has a
// World ID of another relying party. A World ID may have two.
func (r Resolver) Keys(tokens ...Token) []Key {
	keys := make([]Key, 0, min(len(tokens), MaxPerImpression))
	add := func(key Key) {
		if len(keys) < MaxPerImpression && !key.IsPlaceholder() && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, token := range tokens {
		switch {
		case len(token.Bytes) != token.Type.Size() || token.Type.Size() == 0 || token.holdsPlaceholderText():
		case token.Type == WorldID:
			for _, text := range r.worldIDSpellings(token.Bytes) {
				add(keyOfText([]byte(text)))
			}
		default:
			add(keyOfToken(token.Bytes))
		}
	}
	return keys
}

func keyOfToken(token []byte) Key {
	var text [2 * maxTokenSize]byte
	return keyOfText(hex.AppendEncode(text[:0], token))
}

func keyOfText(text []byte) Key {
	sum := sha256.Sum256(text)
	return Key(sum[:])
}

// worldIDSpellings gives the nullifier with and without its leading zeros,
// because the identity agent looks up whichever the verifier wrote.
func (r Resolver) worldIDSpellings(token []byte) []string {
	party, accepted := r.parties[[partyDigestSize]byte(token)]
	nullifier := token[partyDigestSize:]
	if !accepted || isZero(nullifier) {
		return nil
	}
	prefix, padded := "vid:"+party+":0x", hex.EncodeToString(nullifier)
	return []string{prefix + padded, prefix + strings.TrimLeft(padded, "0")}
}

func isZero(token []byte) bool {
	return !slices.ContainsFunc(token, func(b byte) bool { return b != 0 })
}

// Config is the setting that every program which makes keys must share.
type Config struct {
	// The relying parties whose World ID tokens are identities.
	RelyingParties []string
}

// Resolver returns the configured Resolver.
func (c Config) Resolver() Resolver { return NewResolver(c.RelyingParties...) }
