package admin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// CheckErasable says why text is not one identity. Any text after a type is some
// token, so a row of a table or a pasted blank would erase nobody and report success.
func CheckErasable(text string) error {
	if _, err := identity.ParseKey(strings.TrimSpace(text)); err == nil {
		return nil
	}
	stray := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`,;"'`, r) }
	if kind, token, _ := strings.Cut(text, ":"); strings.ContainsFunc(strings.TrimSpace(kind)+strings.TrimSpace(token), stray) {
		return errors.New("give each identity by itself, with no commas, quotes, spaces or characters beyond ASCII; if a token really has them, give its key, which `capline inspect` shows")
	}
	_, err := identity.ParseToken(text)
	return err
}

func (s *Server) eraseRoute() { handle(s, "POST /v1/erase", s.erase, "wait_seconds") }

func (s *Server) erase(r *request) (api.Erased, error) {
	// The default stays under the 60 s after which many proxies give up.
	wait, err := r.number("wait_seconds", 50, 0, 3600)
	if err != nil {
		return api.Erased{}, err
	}
	body, err := decode[api.EraseRequest](r)
	if err != nil {
		return api.Erased{}, err
	}
	found, err := s.identities(body.Identities, catalog.MaxErased)
	if err != nil {
		return api.Erased{}, err
	}
	var keys []identity.Key
	for i, text := range body.Identities {
		if err := CheckErasable(text); err != nil {
			return api.Erased{}, invalidIdentity(i, err)
		}
		for _, key := range found[i] {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	// A World ID may have two keys, so the most identities may be too many for one change.
	var changes []catalog.Change
	for some := range slices.Chunk(keys, catalog.MaxErased) {
		changes = append(changes, catalog.Change{Kind: catalog.Erase, Identities: some})
	}
	outcome, err := s.commit(r, changes...)
	if err != nil {
		return api.Erased{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(wait)*time.Second)
	defer cancel()
	return api.Erased{Revision: outcome.Revision, Identities: len(keys), Swept: s.awaitSweep(ctx, outcome.Revision)}, nil
}

// awaitSweep reports whether a revision is swept before ctx ends.
func (s *Server) awaitSweep(ctx context.Context, revision catalog.Revision) bool {
	for ctx.Err() == nil {
		if status, err := s.sweepStatus(ctx); err == nil && status.Swept >= revision {
			return true
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
		}
	}
	return false
}
