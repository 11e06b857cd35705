package identitymatch

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/gowebpki/jcs"

	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/seller"
)

// The headers of a TMP router's signature.
const (
	SignatureHeader = "X-AdCP-Signature"
	KeyIDHeader     = "X-AdCP-Key-Id"
)

// epoch counts days since 1970.
type epoch int64

func epochOf(t time.Time) epoch { return epoch(t.Unix() / (24 * 60 * 60)) }

// signedFields is the object whose hash a router signs.
type signedFields struct {
	Type            string              `json:"type"`
	RequestID       string              `json:"request_id"`
	Seller          string              `json:"seller_agent_url"`
	IdentitiesHash  string              `json:"identities_hash"`
	Consent         json.RawMessage     `json:"consent"`
	PackageIDs      []catalog.PackageID `json:"package_ids"`
	CredentialsHash *string             `json:"sealed_credentials_hash"`
	Provider        string              `json:"provider_endpoint_url"`
	Epoch           epoch               `json:"daily_epoch"`
}

// verify reports whether one of the keys signed the request for this provider, today or yesterday.
func verify(r *trustedmatch.Request, signature string, keys []routerKey, provider string, now time.Time) bool {
	raw, err := decodeBase64(signature)
	if err != nil || len(raw) != ed25519.SignatureSize {
		return false
	}
	url, err := seller.Parse(r.Seller)
	if err != nil {
		return false
	}
	fields, err := signedFieldsOf(r, provider)
	if err != nil {
		return false
	}
	for _, fields.Epoch = range []epoch{epochOf(now), epochOf(now) - 1} {
		// The specification compares sellers in canonical form; adcp-go signs them as they are sent.
		for _, fields.Seller = range slices.Compact([]string{r.Seller, string(url)}) {
			message, err := canonicalHash(fields)
			if err == nil && slices.ContainsFunc(keys, func(key routerKey) bool {
				return key.mayAsk(url, fields.Epoch) && ed25519.Verify(key.public, []byte(message), raw)
			}) {
				return true
			}
		}
	}
	return false
}

// signedFieldsOf leaves the seller and the epoch to its caller.
func signedFieldsOf(r *trustedmatch.Request, provider string) (fields signedFields, err error) {
	// Absent package_ids are signed as an empty list.
	packages := append([]catalog.PackageID{}, r.PackageIDs...)
	slices.Sort(packages)
	fields = signedFields{Type: trustedmatch.RequestType, RequestID: r.RequestID, Consent: r.Consent, PackageIDs: packages, Provider: provider}

	order := func(a, b trustedmatch.Identity) int {
		return cmp.Or(strings.Compare(a.Type, b.Type), strings.Compare(a.Token, b.Token))
	}
	identities := slices.SortedStableFunc(slices.Values(r.Identities), order)
	identities = slices.CompactFunc(identities, func(a, b trustedmatch.Identity) bool { return order(a, b) == 0 })
	if fields.IdentitiesHash, err = canonicalHash(identities); err != nil || len(r.Credentials) == 0 {
		return fields, err
	}
	hash, err := canonicalHash(slices.SortedStableFunc(slices.Values(r.Credentials), func(a, b trustedmatch.Credential) int {
		return strings.Compare(a.Audience, b.Audience)
	}))
	fields.CredentialsHash = &hash
	return fields, err
}

// canonicalHash is the hex SHA-256 of a value's canonical JSON (RFC 8785).
func canonicalHash[T any](value T) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	if text, err = jcs.Transform(text); err != nil {
		return "", err
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), nil
}
