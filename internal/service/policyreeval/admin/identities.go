package admin

import (
	"errors"
	"fmt"
	"strings"

	"example.com/capline/pkg/identity"
)

// identities reads the field of that name: from one to most texts, each a token such
// as "rampid:abc", or a key. It returns the keys of each. An error never repeats a text.
func (s *Server) identities(texts []string, most int) (keys [][]identity.Key, err error) {
	if len(texts) == 0 || len(texts) > most {
		return nil, invalid("identities", "give 1 to %d identities, not %d", most, len(texts))
	}
	keys = make([][]identity.Key, len(texts))
	for i, text := range texts {
		if keys[i], err = s.keysOf(strings.TrimSpace(text)); err != nil {
			return nil, invalidIdentity(i, err)
		}
	}
	return keys, nil
}

func invalidIdentity(index int, err error) error {
	return invalid(fmt.Sprintf("identities[%d]", index), "%v", err)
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
