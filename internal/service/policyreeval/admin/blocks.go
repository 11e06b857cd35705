package admin

import (
	"slices"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

func (s *Server) blockRoutes() {
	handle(s, "GET /v1/blocks", listBlocks, "after", "limit")
	handle(s, "POST /v1/block", s.block)
	handle(s, "POST /v1/unblock", s.unblock)
}

func listBlocks(r *request) (api.BlockPage, error) {
	size, err := r.pageSize()
	if err != nil {
		return api.BlockPage{}, err
	}
	var after identity.Key
	paged := r.query.Has("after")
	if paged && after.UnmarshalText([]byte(r.query.Get("after"))) != nil {
		return api.BlockPage{}, invalid("after", "must be the next of an earlier page")
	}
	page := api.BlockPage{Revision: r.catalog.Revision(), Blocks: []api.Block{}}
	for key, state := range r.catalog.BlockedIdentities() {
		page.Total++
		switch {
		case paged && key.Compare(after) <= 0:
		case len(page.Blocks) == size:
			page.Next = page.Blocks[size-1].Key.String()
		default:
			page.Blocks = append(page.Blocks, api.Block{Key: key, At: time.UnixMilli(state.BlockChangedAt).UTC(), Cause: state.Cause})
		}
	}
	return page, nil
}

func (r *request) isBlocked(key identity.Key) bool {
	return r.catalog.Identity(key).Block == catalog.Blocked
}

func (s *Server) block(r *request) (api.Blocked, error) {
	keys, err := s.keysToChange(r)
	if err != nil {
		return api.Blocked{}, err
	}
	keys = slices.DeleteFunc(keys, r.isBlocked)
	removal, err := s.deps.Sweeps.Logs.PlanRemoval(r.Context(), r.catalog, catalog.Change{Kind: catalog.Block, Identities: keys})
	if err != nil {
		return api.Blocked{}, err
	}
	outcome, err := s.commitIdentities(r, removal.Changes...)
	return api.Blocked{Outcome: outcome, Identities: len(keys), Impressions: removal.Impressions}, err
}

// unblock leaves alone a key that is not blocked. Otherwise a mistyped one would be exempt from blocks for good.
func (s *Server) unblock(r *request) (api.Unblocked, error) {
	keys, err := s.keysToChange(r)
	if err != nil {
		return api.Unblocked{}, err
	}
	if slices.ContainsFunc(keys, identity.Key.IsPlaceholder) {
		return api.Unblocked{}, invalid("identities", `a placeholder stands for "no id", and never counts; nothing was unblocked`)
	}
	keys = slices.DeleteFunc(keys, func(key identity.Key) bool { return !r.isBlocked(key) })
	outcome, err := s.commitIdentities(r, catalog.Change{Kind: catalog.Unblock, Identities: keys})
	return api.Unblocked{Outcome: outcome, Identities: len(keys)}, err
}
