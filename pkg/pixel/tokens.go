package pixel

import (
	"errors"
	"sync/atomic"
	"time"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/tmpx"
)

// recentTokens is how many opened tokens are remembered, at least. Twice as
// many, at 250 bytes each, take 8 MB.
const recentTokens = 1 << 14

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

// tokens opens tokens, each once: opening takes 25 µs, about half of a pixel's CPU.
type tokens struct {
	keys     KeySource
	resolver identity.Resolver
	current  atomic.Pointer[openedWith]
}

// openedWith is what one set of keys has opened. New keys start afresh, so that
// a key which is removed stops working at once.
type openedWith struct {
	keys  *tmpx.KeySet
	cache *cache[opened]
}

// open opens the token in two slots. The second may be empty.
func (t *tokens) open(first, second string) (opened, error) {
	if first == "" {
		return opened{}, refuse(CutToken, "tmpx is missing, and tmpx2 holds only the end of a token")
	}
	keys, current := t.keys.Keys(), t.current.Load()
	if current == nil || current.keys != keys {
		current = &openedWith{keys, newCache[opened](recentTokens)}
		t.current.Store(current)
	}
	return current.cache.get(digestOf(first, second), func() (opened, error) {
		token := first + second
		plain, err := keys.Open(token)
		if err != nil {
			return opened{}, refuseToken(token, err)
		}
		return opened{plain.Created, plain.Country, event.NewNonce(plain.Nonce), t.resolver.Keys(plain.Identities...)}, nil
	})
}

func refuseToken(token string, err error) error {
	switch {
	case errors.Is(err, tmpx.ErrUnknownKid):
		return refuse(UnknownKid, "%v", err)
	case errors.Is(err, tmpx.ErrInvalid):
		return refuse(InvalidToken, "%v", err)
	case len(token) == tmpx.SlotSize:
		return refuse(CutToken, "the token fills its %d characters and does not open: tmpx2 should hold the rest", tmpx.SlotSize)
	case errors.Is(err, tmpx.ErrMalformed):
		return refuse(MalformedToken, "%v", err)
	default:
		return refuse(UnopenedToken, "%v", err)
	}
}
