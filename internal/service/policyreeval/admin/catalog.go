package admin

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	strict "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// maxProblems is the most that one refusal lists.
const maxProblems = 100

func (s *Server) catalogRoutes() {
	handle(s, "GET /v1/catalog", func(r *request) (api.File, error) { return catalogfile.Of(r.catalog), nil })
	handle(s, "POST /v1/catalog", s.apply, "prune", "dry_run")
}

func (s *Server) apply(r *request) (api.Applied, error) {
	prune, pruneErr := r.flag("prune")
	dryRun, dryErr := r.flag("dry_run")
	if err := cmp.Or(pruneErr, dryErr); err != nil {
		return api.Applied{}, err
	}
	if err := s.applying.Acquire(r.Context(), 1); err != nil {
		return api.Applied{}, err
	}
	defer s.applying.Release(1)
	// The apply that this one waited for has changed the catalog.
	r.catalog = s.deps.Catalog.Snapshot()
	r.setRevision(r.catalog.Revision())

	file, err := s.decodeCatalog(r)
	if err != nil {
		return api.Applied{}, err
	}
	if prune && len(file.Policies)+len(file.Packages) == 0 {
		return api.Applied{}, invalid("prune", "this catalog is empty, so pruning would delete every policy and package; delete them by name if you mean that")
	}
	applied := api.Applied{Outcome: api.Outcome{Revision: r.catalog.Revision()}, Edits: []api.Edit{}}
	var changes []catalog.Change
	for _, c := range catalogfile.Changes(file, r.catalog, true) {
		if !prune && (c.Kind == catalog.DeletePolicy || c.Kind == catalog.DeletePackage) {
			applied.Unlisted++
			continue
		}
		changes = append(changes, c)
		applied.Edits = append(applied.Edits, editOf(r.catalog, c))
	}
	if !dryRun {
		applied.Outcome, err = s.commit(r, changes...)
	}
	return applied, err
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

type catalogBody struct {
	Version  int                   `json:"version"`
	Policies itemList[policyBody]  `json:"policies"`
	Packages itemList[packageBody] `json:"packages"`
}

// itemList is a list of policies or packages. It refuses a long run of items that are too short to be valid:
// each {} would take fifty times its size in memory, and as much for its fault.
type itemList[T any] []T

var errEmptyItems = errors.New("most items are empty, or nearly so: give each its fields")

func (l *itemList[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return strict.UnmarshalDecode(decoder, (*[]T)(l))
	}
	// The shortest valid item has over 50 bytes.
	const leastSize = 32
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		if int64(len(*l)-maxProblems)*leastSize > decoder.InputOffset() {
			return errEmptyItems
		}
		*l = append(*l, *new(T))
		err = strict.UnmarshalDecode(decoder, &(*l)[len(*l)-1])
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

// decodeCatalog reads a body that is a whole catalog, and checks all of it.
func (s *Server) decodeCatalog(r *request) (api.File, error) {
	body, err := decodeUpTo[catalogBody](r, MaxCatalogBody)
	if err != nil {
		return api.File{}, err
	}
	if body.Version != 0 && body.Version != api.FileVersion {
		return api.File{}, invalid("version", "this server reads version %d, not %d", api.FileVersion, body.Version)
	}
	file := api.File{Policies: make([]api.Policy, len(body.Policies)), Packages: make([]catalog.Package, len(body.Packages))}
	var faults []catalogfile.Fault
	for i, p := range body.Policies {
		if file.Policies[i], err = p.policy(); err != nil {
			faults = append(faults, catalogfile.Fault{Section: catalogfile.Policies, Index: i, Err: err})
		}
	}
	for i, p := range body.Packages {
		if file.Packages[i], err = p.pkg(); err != nil {
			faults = append(faults, catalogfile.Fault{Section: catalogfile.Packages, Index: i, Err: err})
		}
	}
	if len(faults) == 0 {
		faults = catalogfile.Check(file, r.catalog, s.deps.Retention())
	}
	if len(faults) == 0 {
		return file, nil
	}
	problems := make([]api.Problem, min(len(faults), maxProblems))
	for i := range problems {
		problems[i] = errorOf(faults[i].Err).Problem
		problems[i].Field = fmt.Sprintf("%s[%d].%s", faults[i].Section, faults[i].Index, problems[i].Field)
	}
	return file, &api.Error{Status: http.StatusBadRequest, Problem: problems[0], More: problems[1:]}
}
