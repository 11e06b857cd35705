package admin

import (
	"cmp"
	"math"
	"net/http"
	"slices"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

func (s *Server) apply(r *request) (api.Applied, error) {
	prune, pruneErr := r.flag("prune")
	dryRun, dryErr := r.flag("dry_run")
	reviewed, reviewedErr := r.number("if_revision", math.MaxInt64, 0, int64(r.catalog.Revision()))
	if err := cmp.Or(pruneErr, dryErr, reviewedErr); err != nil {
		return api.Applied{}, err
	}
	if err := r.caller.checkRole(api.Editor); err != nil && !dryRun {
		return api.Applied{}, err
	}
	if err := s.applying.Acquire(r.Context(), 1); err != nil {
		return api.Applied{}, err
	}
	defer s.applying.Release(1)
	// The apply that this one waited for has changed the catalog.
	r.use(s.deps.Catalog.Snapshot())

	file, err := s.decodeCatalog(r)
	if err != nil {
		return api.Applied{}, err
	}
	if prune && len(file.Policies)+len(file.Packages) == 0 {
		return api.Applied{}, invalid("prune", "this catalog is empty, so pruning would delete every policy and package; delete them by name if you mean that")
	}
	applied := api.Applied{Outcome: api.Outcome{Revision: r.catalog.Revision()}, Edits: []api.Edit{}}
	var changes, stale []catalog.Change
	for _, c := range catalogfile.Changes(file, r.catalog, true) {
		if !prune && isDeletion(c) {
			applied.Unlisted++
			continue
		}
		if err := r.checkChange(c); err != nil {
			return api.Applied{}, err
		}
		var changed catalog.Revision
		if c.If, changed = s.deps.Catalog.Version(c, r.catalog.Revision()); int64(changed) > reviewed {
			stale = append(stale, c)
		}
		changes = append(changes, c)
		applied.Edits = append(applied.Edits, editOf(r.catalog, c))
	}
	if len(stale) > 0 {
		return api.Applied{}, conflicts(http.StatusPreconditionFailed, stale, "was changed after the revision that you gave, so nothing was applied: look at the difference again")
	}
	if dryRun {
		return applied, nil
	}
	return s.writeEdits(r, applied, changes)
}

// writeEdits makes the changes behind an apply's edits. One that someone else overtakes is not made.
func (s *Server) writeEdits(r *request, applied api.Applied, changes []catalog.Change) (api.Applied, error) {
	revision, refused, err := s.publish(r, changes)
	if err != nil {
		return api.Applied{}, err
	}
	var lost []catalog.Change
	now := r.caller.view(s.deps.Catalog.Snapshot())
	for _, i := range refused {
		applied.Edits[i] = api.Edit{}
		// Two applies of one file do not conflict.
		if !holds(now, changes[i]) {
			lost = append(lost, changes[i])
		}
	}
	if len(lost) > 0 {
		return api.Applied{}, conflicts(http.StatusConflict, lost, "was changed by someone else meanwhile, and keeps that change; the rest was applied: look at the difference again")
	}
	applied.Edits = slices.DeleteFunc(applied.Edits, func(e api.Edit) bool { return e.Kind == "" })
	applied.Outcome = api.Outcome{Revision: revision, Changed: len(applied.Edits) > 0}
	return applied, nil
}

// conflicts says the same of the policy or package of each change.
func conflicts(status int, changes []catalog.Change, what string) *api.Error {
	problems := make([]api.Problem, min(len(changes), maxProblems))
	for i := range problems {
		problems[i].Message = nameOf(changes[i]) + " " + what
	}
	return &api.Error{Status: status, Problem: problems[0], More: problems[1:]}
}

func editOf(before *catalog.Snapshot, c catalog.Change) api.Edit {
	edit := api.Edit{Change: changeOf(c)}
	if old, ok := before.Policy(c.Label); ok {
		edit.OldPolicy = &api.Policy{Label: c.Label, Policy: old}
	}
	if old, ok := before.Package(c.Package.Ref); ok {
		edit.OldPackage = &old
	}
	return edit
}
