package admin

import (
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
	handle(s, "GET /v1/catalog", s.export, "revision")
	handle(s, "POST /v1/catalog", s.apply, "prune", "dry_run", "if_revision")
}

func (s *Server) export(r *request) (api.File, error) {
	present := int64(r.catalog.Revision())
	revision, err := r.number("revision", present, 0, present)
	if err != nil || revision == present {
		return catalogfile.Of(r.catalog), err
	}
	if err := s.applying.Acquire(r.Context(), 1); err != nil {
		return api.File{}, err
	}
	defer s.applying.Release(1)
	past, err := s.deps.Catalog.SnapshotAt(r.Context(), catalog.Revision(revision))
	if err != nil {
		return api.File{}, err
	}
	r.setRevision(catalog.Revision(revision))
	return catalogfile.Of(r.caller.view(past)), nil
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
		faults = catalogfile.Check(file, r.whole, s.deps.Retention())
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
