package logformat

import (
	"github.com/zeebo/xxh3"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
)

// ImpressionID is a 64-bit hash of an impression's id. It need only differ
// within one user's logs: for 20,000 impressions, two share one with a chance of 1 in 10^11.
type ImpressionID uint64

// NonceHash is a 48-bit hash of a token's nonce. Zero is none.
type NonceHash uint64

// Impression is what a log remembers of an exposure.
type Impression struct {
	// At is in Unix milliseconds.
	At         int64
	ID         ImpressionID
	Package    catalog.Fingerprint
	Identities identity.Set
	Nonce      NonceHash
}

// Fact tells impressions apart, whichever logs they were read from.
type Fact struct {
	At      int64
	ID      ImpressionID
	Package catalog.Fingerprint
	Nonce   NonceHash
}

func (i Impression) Fact() Fact { return Fact{i.At, i.ID, i.Package, i.Nonce} }

// ImpressionOf reduces a valid exposure to what is stored. A placeholder's key counts as never sent.
func ImpressionOf(e *event.Exposure) Impression {
	return Impression{
		At:         e.At,
		ID:         ImpressionID(xxh3.HashString(e.ID)),
		Package:    e.Package.Fingerprint(),
		Identities: identity.NewSet(e.Identities...).Without(identity.Key.IsPlaceholder),
		Nonce:      HashNonce(e.Nonce),
	}
}

// HashNonce returns what a log keeps of a nonce.
func HashNonce(nonce event.Nonce) NonceHash {
	if nonce == "" {
		return 0
	}
	return NonceHash(max(1, xxh3.HashString(string(nonce))>>16))
}

// Outcome says what became of an impression that was appended.
type Outcome uint8

// The outcomes.
const (
	// Counted is an impression that was not known before.
	Counted Outcome = iota
	// Duplicate has the id, the package and the nonce of one that is.
	Duplicate
	// ReusedToken came too long after the earliest impression with its nonce.
	ReusedToken
	// ContextOnly has no identity, or only placeholders and erased or blocked ones. It is delivery, and caps nobody.
	ContextOnly
	// Unreadable is missing from one of its logs, which is in a format that this release does not know.
	Unreadable
)
