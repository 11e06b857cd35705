package identitymatch

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/capline/pkg/seller"
)

// routerKey is a key of AdCP's agent-signing-key.json.
type routerKey struct {
	Kid       string    `json:"kid"`
	Kty       string    `json:"kty"`
	Crv       string    `json:"crv"`
	X         string    `json:"x"`
	RevokedAt time.Time `json:"revoked_at"`
	// Sellers, which is Capline's addition, limits whom the key may ask for.
	Sellers []seller.URL `json:"seller_agent_urls"`

	public ed25519.PublicKey
}

// routerKeys are the keys whose signatures are accepted. Publishers choose
// their own kids, so two keys may share one.
type routerKeys struct {
	Keys []routerKey `json:"keys"`
}

func parseRouterKeys(text []byte) (*routerKeys, error) {
	var set routerKeys
	if err := json.Unmarshal(text, &set); err != nil {
		return nil, fmt.Errorf("not a JWK Set: %w", err)
	}
	// An empty list is allowed, so that the last key can be withdrawn.
	if set.Keys == nil {
		return nil, errors.New(`not a JWK Set: it has no "keys"`)
	}
	for i := range set.Keys {
		key := &set.Keys[i]
		public, err := decodeBase64(key.X)
		if err != nil || len(public) != ed25519.PublicKeySize || key.Kid == "" || key.Kty != "OKP" || key.Crv != "Ed25519" {
			return nil, fmt.Errorf(`key %d needs a "kid", "kty":"OKP", "crv":"Ed25519", and 32 bytes of base64url in "x"`, i+1)
		}
		key.public = public
	}
	return &set, nil
}

func decodeBase64(text string) ([]byte, error) {
	return base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
}

// named returns the keys that have a kid.
func (s *routerKeys) named(kid string) (keys []routerKey) {
	for _, key := range s.Keys {
		if key.Kid == kid {
			keys = append(keys, key)
		}
	}
	return keys
}

// mayAsk reports whether the key is good for a seller's request that was signed
// on a day. A signature has only a date, so a revocation covers the whole day on which it was made.
func (k *routerKey) mayAsk(url seller.URL, day epoch) bool {
	return (k.RevokedAt.IsZero() || day < epochOf(k.RevokedAt)) && (k.Sellers == nil || slices.Contains(k.Sellers, url))
}
