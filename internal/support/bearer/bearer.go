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
func (t Tokens) Allow(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	matches := 0
	for i := range t {
		matches |= subtle.ConstantTimeCompare(t[i][:], given[:])
	}
	return matches == 1 && strings.EqualFold(scheme, "Bearer")
}
