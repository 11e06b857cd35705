package admin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/capline/pkg/identity"
)

// identities reads the field of that name: from one to most texts, each a
// token such as "rampid:abc", or a key. An error never repeats a text.
func (s *Server) identities(texts []string, most int) ([]identity.Key, error) {
	if len(texts) == 0 || len(texts) > most {
		return nil, invalid("identities", "give 1 to %d identities, not %d", most, len(texts))
	}
	var keys []identity.Key
	for i, text := range texts {
		found, err := s.keysOf(strings.TrimSpace(text))
		if err != nil {
			return nil, invalid(fmt.Sprintf("identities[%d]", i), "%v", err)
		}
		for _, key := range found {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys, nil
}

func (s *Server) keysOf(text string) ([]identity.Key, error) {
	if key, err := identity.ParseKey(text); err == nil {
		return []identity.Key{key}, nil
	}
	token, err := identity.ParseToken(text)
	if err != nil {
		return nil, err
	}
	keys := s.resolver.Keys(token)
	if len(keys) == 0 {
		return nil, errors.New("this token is no identity: it is all zeros, or a World ID of a party that is not in CAPLINE_WORLD_ID_RELYING_PARTIES")
	}
	return keys, nil
}
