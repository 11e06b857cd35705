package identitymatch

import (
	"errors"
	"slices"

	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// noRoom is the reason for an identity that does not fit into the token. Its caps
// still hold for the request, but the impression does not count for it.
const noRoom identity.Reason = "no_room"

// user is a request's usable identities, each once. The tokens are in order of priority.
type user struct {
	tokens []identity.Token
	keys   []identity.Key
}

// resolve reads a request's identities, and counts those that cannot be used.
func (s *Service) resolve(snapshot *catalog.Snapshot, from seller.URL, identities []trustedmatch.Identity) (u user) {
	for _, id := range identities {
		token, key, unusable := readIdentity(snapshot, from, id)
		if unusable != nil {
			s.countUnusable(snapshot, from, unusable.Type, unusable.Reason)
		} else if !slices.Contains(u.keys, key) {
			u.tokens, u.keys = append(u.tokens, token), append(u.keys, key)
		}
	}
	slices.SortStableFunc(u.tokens, func(a, b identity.Token) int {
		return slices.Index(s.config.Priority, a.Type) - slices.Index(s.config.Priority, b.Type)
	})
	return u
}

// readIdentity gives an identity's token and key, or says why it has none.
func readIdentity(snapshot *catalog.Snapshot, from seller.URL, id trustedmatch.Identity) (token identity.Token, key identity.Key, unusable *identity.UnusableError) {
	// A TMPX token has no type for "other", and a World ID cannot be verified here.
	t, err := identity.ParseType(id.Type)
	if err != nil || t == identity.WorldID {
		return token, key, &identity.UnusableError{Type: t, Reason: identity.Unsupported}
	}
	// With a known type and a seller, there is no other error.
	if token, err = t.TokenFrom(from, id.Token); errors.As(err, &unusable) {
		return token, key, unusable
	}
	keys := identity.Resolver{}.Keys(token)
	switch {
	case len(keys) == 0:
		return token, key, &identity.UnusableError{Type: t, Reason: identity.Placeholder}
	case snapshot.Identity(keys[0]).Block == catalog.Blocked:
		return token, key, &identity.UnusableError{Type: t, Reason: identity.Blocked}
	}
	return token, keys[0], nil
}

// countUnusable counts an identity for which no impression will count. Callers choose
// the seller and the type, so only those that are known become label values.
func (s *Service) countUnusable(snapshot *catalog.Snapshot, from seller.URL, t identity.Type, why identity.Reason) {
	name, typeName := tally.SellerName(snapshot, from), "other"
	if t.Size() > 0 {
		typeName = t.String()
	}
	if s.config.Tallies != nil {
		s.config.Tallies.Add(name, tally.Unusable(typeName), 1)
	}
	s.unusable.WithLabelValues(string(name), typeName, string(why)).Inc()
}

// withoutPolicy lists the packages that no active policy limits.
func withoutPolicy(snapshot *catalog.Snapshot, packages []catalog.Ref) (free []catalog.Ref) {
	for _, ref := range packages {
		if p, _ := snapshot.Package(ref); !slices.ContainsFunc(p.Labels, func(label policy.Label) bool { return snapshot.Rule(label) != nil }) {
			free = append(free, ref)
		}
	}
	return free
}
