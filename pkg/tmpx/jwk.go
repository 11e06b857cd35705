package tmpx

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// JWK is a key as JSON (RFC 8037).
type JWK struct {
	Kid     string `json:"kid"`
	Kty     string `json:"kty"`
	Crv     string `json:"crv"`
	Use     string `json:"use,omitempty"`
	X       string `json:"x"`
	D       string `json:"d,omitempty"`
	AdCPUse string `json:"adcp_use,omitempty"`
	Iat     int64  `json:"iat,omitempty"`
}

// JWKSet is the form of a key file.
type JWKSet struct {
	Keys []JWK `json:"keys"`
}

// ParseKeySet reads a JWK Set of private or public keys.
func ParseKeySet(text []byte) (*KeySet, error) {
	var set JWKSet
	if err := json.Unmarshal(text, &set); err != nil {
		return nil, fmt.Errorf("not a JWK Set: %w", err)
	}
	keys := make([]*Key, len(set.Keys))
	for i, jwk := range set.Keys {
		var err error
		if keys[i], err = jwk.key(); err != nil {
			return nil, fmt.Errorf("key %d: %w", i+1, err)
		}
	}
	return NewKeySet(keys...)
}

// ParsePrivateKeySet is ParseKeySet for a reader that opens tokens: every key
// must have its private half.
func ParsePrivateKeySet(text []byte) (*KeySet, error) {
	set, err := ParseKeySet(text)
	if err != nil {
		return nil, err
	}
	for _, key := range set.keys {
		if key.private == nil {
			return nil, fmt.Errorf(`key %s has no "d": opening tokens needs the private keys, not the published ones`, key.id)
		}
	}
	return set, nil
}

func (j JWK) key() (*Key, error) {
	switch {
	case !validKid(j.Kid):
		return nil, errKid
	case j.Kty != "OKP" || j.Crv != "X25519":
		return nil, errors.New(`"kty" must be "OKP" and "crv" must be "X25519"`)
	}
	public, err := decodeHalf(j.X, scheme.UnmarshalBinaryPublicKey)
	if err != nil {
		return nil, errors.New(`"x" must be 32 bytes in base64url`)
	}
	key := &Key{id: j.Kid, issued: j.Iat, public: public}
	if j.D == "" {
		return key, nil
	}
	if key.private, err = decodeHalf(j.D, scheme.UnmarshalBinaryPrivateKey); err != nil {
		return nil, errors.New(`"d" must be 32 bytes in base64url`)
	}
	// circl derives the public half on first use and keeps it, without a lock.
	// So this check also makes concurrent opening safe.
	if !key.private.Public().Equal(public) {
		return nil, errors.New(`"x" is not the public half of "d"`)
	}
	return key, nil
}

func decodeHalf[K any](text string, unmarshal func([]byte) (K, error)) (half K, err error) {
	raw, err := b64.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return half, err
	}
	return unmarshal(raw)
}

// Private gives the set as its key file holds it. Keep it secret.
func (s *KeySet) Private() JWKSet {
	return JWKSet{s.jwks(func(key *Key, jwk *JWK) {
		jwk.Iat = key.issued
		if key.private != nil {
			raw, _ := key.private.MarshalBinary() // It only copies.
			jwk.D = b64.EncodeToString(raw)
		}
	})}
}

// ForAdAgents gives the public keys as "encryption_keys" in adagents.json takes them.
func (s *KeySet) ForAdAgents() []JWK {
	return s.jwks(func(_ *Key, jwk *JWK) { jwk.Use = "enc" })
}

// ForIdentityAgent gives the public keys as the JWK Set that the adcp-go
// identity agent polls. It seals with the highest iat, so a key that has none
// gets its index in the file as its iat, which is before every real time.
func (s *KeySet) ForIdentityAgent() JWKSet {
	var position int64
	return JWKSet{s.jwks(func(key *Key, jwk *JWK) {
		position++
		jwk.Use, jwk.AdCPUse, jwk.Iat = "enc", "tmpx-encrypt", key.issued
		if key.issued == 0 {
			jwk.Iat = position
		}
	})}
}

func (s *KeySet) jwks(complete func(*Key, *JWK)) []JWK {
	jwks := make([]JWK, len(s.keys))
	for i, key := range s.keys {
		raw, _ := key.public.MarshalBinary() // It only copies.
		jwks[i] = JWK{Kid: key.id, Kty: "OKP", Crv: "X25519", X: b64.EncodeToString(raw)}
		complete(key, &jwks[i])
	}
	return jwks
}
