package admin

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/seller"
)

// identities returns the keys of each of a request's identities, of which there
// are from one to most. An error never repeats one.
func (s *Server) identities(body api.IdentitiesRequest, most int) (keys [][]identity.Key, err error) {
	if n := len(body.Identities); n == 0 || n > most {
		return nil, invalid("identities", "give 1 to %d identities, not %d", most, n)
	}
	var from seller.URL
	if body.Seller != "" {
		if from, err = seller.Parse(body.Seller); err != nil {
			return nil, invalid("seller_agent_url", "%v", err)
		}
	}
	keys = make([][]identity.Key, len(body.Identities))
	for i, text := range body.Identities {
		keys[i], err = s.resolver.Lookup(from, text)
		switch {
		case errors.Is(err, identity.ErrNoSeller):
			return nil, invalid("seller_agent_url", "%v", err)
		case isUnsupported(err):
			return nil, invalidIdentity(i, fmt.Errorf("%w in CAPLINE_WORLD_ID_RELYING_PARTIES", err))
		case err != nil:
			return nil, invalidIdentity(i, err)
		}
	}
	return keys, nil
}

func isUnsupported(err error) bool {
	unusable, ok := errors.AsType[*identity.UnusableError](err)
	return ok && unusable.Reason == identity.Unsupported
}

func invalidIdentity(index int, err error) error {
	return invalid(fmt.Sprintf("identities[%d]", index), "%v", err)
}

// keysToChange reads the body of an erasure, a block or an unblock, and returns its keys, each once.
func (s *Server) keysToChange(r *request) ([]identity.Key, error) {
	body, err := decode[api.IdentitiesRequest](r)
	if err != nil {
		return nil, err
	}
	found, err := s.identities(body, catalog.MaxErased)
	if err != nil {
		return nil, err
	}
	for i, text := range body.Identities {
		if err := checkAlone(text); err != nil {
			return nil, invalidIdentity(i, err)
		}
	}
	keys := slices.Concat(found...)
	slices.SortFunc(keys, identity.Key.Compare)
	return slices.Compact(keys), nil
}

// CheckIdentity says why text would be refused in an erasure, a block or an unblock, as far as that is known without a server.
func CheckIdentity(from seller.URL, text string) error {
	if err := checkAlone(text); err != nil {
		return err
	}
	if _, err := (identity.Resolver{}).Lookup(from, text); !isUnsupported(err) {
		return err
	}
	return nil
}

// apostropheInName matches that of o'brien@example.com.
var apostropheInName = regexp.MustCompile(`\b'\b(.*@)`)

// checkAlone says why text is not one identity. Any text after a type is some
// token, so a row of a table or a pasted blank would name nobody and report success.
func checkAlone(text string) error {
	stray := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`,;"'`, r) }
	kind, token, _ := strings.Cut(apostropheInName.ReplaceAllString(text, "$1"), ":")
	if strings.ContainsFunc(strings.TrimSpace(kind)+strings.TrimSpace(token), stray) {
		return errors.New("give each identity by itself, with no commas, quotes, spaces or characters beyond ASCII; if a token really has them, give its key, which `capline inspect` shows")
	}
	return nil
}

// commitIdentities commits changes that may name more keys than one change holds: an address or a World ID has several.
func (s *Server) commitIdentities(r *request, changes ...catalog.Change) (api.Outcome, error) {
	var parts []catalog.Change
	for _, change := range changes {
		if !change.Kind.NamesIdentities() {
			parts = append(parts, change)
		}
		for keys := range slices.Chunk(change.Identities, catalog.MaxErased) {
			change.Identities = keys
			parts = append(parts, change)
		}
	}
	return s.commit(r, parts...)
}
