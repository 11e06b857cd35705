package pixel

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/maypok86/otter/v2"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/tmpx"
)

// tokenCacheSize bounds the opened tokens that are remembered: at about 300
// bytes each, 10 MB. The pixels of one token mostly arrive within seconds.
const tokenCacheSize = 1 << 15

// KeySource gives the present TMPX keys. A *tmpx.Keyring is one.
type KeySource interface {
	Keys() *tmpx.KeySet
}

// opened is what an exposure takes from a token. It holds no raw identity.
type opened struct {
	created    time.Time
	country    tmpx.Country
	nonce      event.Nonce
	identities []identity.Key
}

// tokenID names a token under one set of keys, so that a key which is removed
// stops working at once.
type tokenID struct {
	digest [sha256.Size]byte
	keys   *tmpx.KeySet
}

// tokens opens tokens, each once: that costs more than all else that a pixel needs.
type tokens struct {
	keys     KeySource
	resolver identity.Resolver
	recent   *otter.Cache[tokenID, opened]
}

func newTokens(keys KeySource, resolver identity.Resolver) *tokens {
	return &tokens{keys, resolver, otter.Must(&otter.Options[tokenID, opened]{MaximumSize: tokenCacheSize})}
}

// open opens the token in two slots. The second may be empty.
func (t *tokens) open(first, second string) (opened, error) {
	if first == "" {
		return opened{}, refuse(CutToken, "tmpx is missing, and tmpx2 holds only the end of a token")
	}
	token := first + second
	id := tokenID{sha256.Sum256([]byte(token)), t.keys.Keys()}
	o, err := t.recent.Get(context.Background(), id, otter.LoaderFunc[tokenID, opened](func(context.Context, tokenID) (opened, error) {
		plain, err := id.keys.Open(token)
		return opened{plain.Created, plain.Country, event.NewNonce(plain.Nonce), t.resolver.Keys(plain.Identities...)}, err
	}))
	switch {
	case err == nil:
		return o, nil
	case errors.Is(err, tmpx.ErrUnknownKid):
		return o, refuse(UnknownKid, "%v", err)
	case errors.Is(err, tmpx.ErrInvalid):
		return o, refuse(InvalidToken, "%v", err)
	case len(token) == tmpx.SlotSize:
		return o, refuse(CutToken, "the token fills its %d characters and does not open: tmpx2 should hold the rest", tmpx.SlotSize)
	case errors.Is(err, tmpx.ErrMalformed):
		return o, refuse(MalformedToken, "%v", err)
	default:
		return o, refuse(UnopenedToken, "%v", err)
	}
}
