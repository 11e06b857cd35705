// Package bearer checks the Authorization header of a request.
package bearer

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"
)

// Tokens are valid together, so that one can replace another with no refused
// request. They are held as digests, which compare in the same time whatever
// their lengths.
type Tokens [][sha256.Size]byte

// New returns the tokens that are not blank. Space around one is not part of
// it: a Secret made with echo ends in a newline.
func New(tokens ...string) Tokens {
	var digests Tokens
	for _, token := range tokens {
		if token = strings.TrimSpace(token); token != "" {
			digests = append(digests, sha256.Sum256([]byte(token)))
		}
	}
	return digests
}

// Allow reports whether the value of an Authorization header carries one of the tokens.
func (t Tokens) Allow(authorization string) bool { return t.Index(authorization) >= 0 }

// Index returns which of the tokens the value of an Authorization header carries, or -1.
func (t Tokens) Index(authorization string) int {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return -1
	}
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	found := -1
	for i := range t {
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(t[i][:], given[:]), i, found)
	}
	return found
}
