package identity

import (
	"crypto/sha256"
	"errors"
	"strings"

	"example.com/capline/internal/support/blank"
	"example.com/capline/pkg/seller"
)

// Lookup returns the keys under which an identity that an operator names may be
// stored. The text is a key, a token as [ParseTokenFrom] reads it, or
// "hashed_email:" and an address, which has a key for each way that publishers
// normalize it. A key is taken as it is, also a placeholder's. No error repeats the text.
func (r Resolver) Lookup(from seller.URL, text string) ([]Key, error) {
	if key, err := ParseKey(blank.Trim(text)); err == nil {
		return []Key{key}, nil
	}
	t, value, err := cutType(text)
	if err != nil {
		return nil, err
	}
	token, err := t.TokenFrom(from, value)
	if err != nil {
		return nil, err
	}
	tokens := []Token{token}
	if t == HashedEmail && strings.Contains(value, "@") {
		if tokens, err = addressTokens(blank.Trim(value)); err != nil {
			return nil, err
		}
	}
	keys := r.Keys(tokens...)
	if len(keys) == 0 {
		return nil, &UnusableError{t, Unsupported}
	}
	return keys, nil
}

// addressTokens hashes an email address in each form that is in use.
func addressTokens(address string) ([]Token, error) {
	lower := strings.ToLower(address)
	name, domain, _ := strings.Cut(lower, "@")
	if name == "" || domain == "" || strings.ContainsAny(domain, "@") || strings.ContainsAny(lower, `<>:,;" `) {
		return nil, errors.New("give one email address by itself, as in hashed_email:sam@example.com")
	}
	untagged, _, _ := strings.Cut(name, "+")
	forms := []string{lower, address, untagged + "@" + domain}
	if domain == "gmail.com" || domain == "googlemail.com" {
		// Gmail ignores dots. UID2 and EUID drop them and the tag, and others only them.
		undotted := strings.ReplaceAll(untagged, ".", "")
		forms = append(forms, undotted+"@"+domain, undotted+"@gmail.com", strings.ReplaceAll(name, ".", "")+"@"+domain)
	}
	var tokens []Token
	for _, form := range forms {
		if !strings.HasPrefix(form, "@") {
			sum := sha256.Sum256([]byte(form))
			tokens = append(tokens, Token{HashedEmail, sum[:]})
		}
	}
	// A publisher may have sent the address without hashing it.
	return append(tokens, Token{HashedEmail, hashText(lower, sha256.Size)}, Token{HashedEmail, hashText(address, sha256.Size)}), nil
}
