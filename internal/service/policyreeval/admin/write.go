package admin

import (
	"context"
	"fmt"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// put checks a change, and makes it unless the catalog already holds it.
func (s *Server) put(r *request, change catalog.Change, held bool) (api.Outcome, error) {
	if err := r.catalog.Check(change, s.deps.Retention()); err != nil {
		return api.Outcome{}, err
	}
	if held {
		return api.Outcome{Revision: r.catalog.Revision()}, nil
	}
	return s.commit(r, change)
}

// commit puts checked changes on the topic.
func (s *Server) commit(r *request, changes ...catalog.Change) (api.Outcome, error) {
	// Time for at least 5,000 changes a second; a broker takes twenty times that.
	timeout := kafkaTimeout + time.Duration(len(changes)/5000)*time.Second
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	revision, err := s.deps.Catalog.Append(ctx, changes...)
	if err != nil {
		return api.Outcome{}, fmt.Errorf("the change was not acknowledged, and may still be made; send it again: %w", err)
	}
	r.setRevision(revision)
	return api.Outcome{Revision: revision, Changed: len(changes) > 0}, nil
}
