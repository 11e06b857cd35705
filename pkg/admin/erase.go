package admin

import (
	"context"
	"slices"
	"time"

	"example.com/capline/pkg/catalog"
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
	keys, err := s.identities(body.Identities, catalog.MaxErased)
	if err != nil {
		return Erased{}, err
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
