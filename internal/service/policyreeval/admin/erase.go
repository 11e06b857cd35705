package admin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// Erased is the answer to an erasure.
type Erased struct {
	Revision catalog.Revision `json:"revision"`
	// Identities is the number of distinct keys.
	Identities int `json:"identities"`
	// Swept says that their logs and cap state are gone. Otherwise they will
	// be once the swept revision has reached Revision.
	Swept bool `json:"swept"`
}

// EraseRequest names identities, each as a token such as "rampid:abc" or as a key.
type EraseRequest struct {
	Identities []string `json:"identities"`
}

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

func (s *Server) erase(r *request) (Erased, error) {
	// The default stays under the 60 s after which many proxies give up.
	wait, err := r.number("wait_seconds", 50, 0, 3600)
	if err != nil {
		return Erased{}, err
	}
	body, err := decode[EraseRequest](r)
	if err != nil {
		return Erased{}, err
	}
	found, err := s.identities(body.Identities, catalog.MaxErased)
	if err != nil {
		return Erased{}, err
	}
	var keys []identity.Key
	for i, text := range body.Identities {
		if err := CheckErasable(text); err != nil {
			return Erased{}, invalidIdentity(i, err)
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
		return Erased{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(wait)*time.Second)
	defer cancel()
	return Erased{outcome.Revision, len(keys), s.awaitSweep(ctx, outcome.Revision)}, nil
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
