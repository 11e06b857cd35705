package tmpx

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloudflare/circl/kem"
)

const maxKidLength = 8

var errKid = errors.New("a kid is 1 to 8 letters, digits, - or _")

// Key is an X25519 key with its id. It always seals; it opens if it has its
// private half.
type Key struct {
	id      string
	issued  int64 // Unix seconds; 0 when unknown
	public  kem.PublicKey
	private kem.PrivateKey
}

// GenerateKey makes a key pair. An empty kid gets a random one, which tells
// nothing about the deployment, as AdCP asks.
func GenerateKey(kid string, issued time.Time) (*Key, error) {
	if kid == "" {
		kid = strings.ToLower(rand.Text()[:4])
	}
	if !validKid(kid) {
		return nil, errKid
	}
	public, private, err := scheme.GenerateKeyPair()
	if err != nil {
		return nil, err
	}
	return &Key{id: kid, issued: issued.Unix(), public: public, private: private}, nil
}

// ID is the key's kid, with which its tokens start.
func (k *Key) ID() string { return k.id }

// Issued is the key's iat, or the Unix epoch when its file gives none.
func (k *Key) Issued() time.Time { return time.Unix(k.issued, 0) }

// String names the key, so that printing it never shows the private half.
func (k *Key) String() string { return "TMPX key " + k.id }

func validKid(kid string) bool {
	return kid != "" && len(kid) <= maxKidLength && !strings.ContainsFunc(kid, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// KeySet is the keys that are valid together. It never changes, and is safe
// for concurrent use.
type KeySet struct {
	keys []*Key
}

// NewKeySet returns a set of one or more keys with distinct kids.
func NewKeySet(keys ...*Key) (*KeySet, error) {
	if len(keys) == 0 {
		return nil, errors.New(`there is no key: a JWK Set looks like {"keys":[...]}, and "capline keys generate" writes one`)
	}
	set := &KeySet{}
	for _, key := range keys {
		if set.Key(key.id) != nil {
			return nil, fmt.Errorf("two keys have the kid %s", key.id)
		}
		set.keys = append(set.keys, key)
	}
	return set, nil
}

// Keys lists the keys in the order in which they were given.
func (s *KeySet) Keys() []*Key { return slices.Clone(s.keys) }

// Key returns the key with the given kid, or nil.
func (s *KeySet) Key(kid string) *Key {
	for _, key := range s.keys {
		if key.id == kid {
			return key
		}
	}
	return nil
}

// SealingKey returns the newest key that was issued by the given time or, when
// all are younger, the oldest. Of keys with one iat, the last is the newest.
func (s *KeySet) SealingKey(issuedBy time.Time) *Key {
	best, limit := s.keys[0], issuedBy.Unix()
	for _, key := range s.keys[1:] {
		if best.issued > limit && key.issued < best.issued || best.issued <= key.issued && key.issued <= limit {
			best = key
		}
	}
	return best
}
