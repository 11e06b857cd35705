package admin

import (
	"cmp"
	"fmt"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func (s *Server) previewRoutes() {
	handleLong(s, "POST /v1/preview", inTurns(s.previewChanges), "exact")
	handleLong(s, "POST /v1/catalog/preview", inTurns(s.previewCatalog), "exact", "prune")
}

func (s *Server) previewChanges(r *request, report func(done, total int64)) (api.Preview, error) {
	exact, err := r.flag("exact")
	if err != nil {
		return api.Preview{}, err
	}
	changes, err := s.decodeChanges(r)
	if err != nil {
		return api.Preview{}, err
	}
	preview, err := s.deps.Insight.Preview(r.Context(), r.catalog, insight.Proposal{Changes: changes, Exact: exact}, report)
	snapshot := r.catalog
	for _, c := range changes {
		before := describeTarget(snapshot, c)
		snapshot = snapshot.Apply(c)
		preview.Descriptions = append(preview.Descriptions, api.Description{Before: before, After: describeTarget(snapshot, c)})
	}
	return preview, err
}

// describeTarget says in words the policy or package that a change names, as a snapshot has it.
func describeTarget(snapshot *catalog.Snapshot, c catalog.Change) string {
	if p, ok := snapshot.Policy(c.Label); ok {
		return p.Describe()
	}
	if p, ok := snapshot.Package(c.Package.Ref); ok {
		return p.Describe()
	}
	return ""
}

func (s *Server) previewCatalog(r *request, report func(done, total int64)) (api.Preview, error) {
	exact, exactErr := r.flag("exact")
	prune, pruneErr := r.flag("prune")
	if err := cmp.Or(exactErr, pruneErr); err != nil {
		return api.Preview{}, err
	}
	changes, err := s.catalogChanges(r, prune)
	if err != nil {
		return api.Preview{}, err
	}
	return s.deps.Insight.Preview(r.Context(), r.catalog, insight.Proposal{Changes: changes, Exact: exact}, report)
}

// catalogChanges blocks applies only while it reads the body, so that a long preview delays no change.
func (s *Server) catalogChanges(r *request, prune bool) ([]catalog.Change, error) {
	if err := s.applying.Acquire(r.Context(), 1); err != nil {
		return nil, err
	}
	defer s.applying.Release(1)
	file, err := s.decodeCatalog(r)
	if err != nil {
		return nil, err
	}
	changes := catalogfile.Changes(file, r.catalog, prune)
	for _, c := range changes {
		if err := r.checkChange(c); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// changeBody is a Change as a request gives it.
type changeBody struct {
	Kind  catalog.Kind `json:"kind"`
	Label policy.Label `json:"fcap_key"`
	catalog.Ref
	Policy  *policyBody  `json:"policy"`
	Package *packageBody `json:"package"`
}

// decodeChanges reads a body that lists changes, and checks each as if it were to be made.
func (s *Server) decodeChanges(r *request) ([]catalog.Change, error) {
	body, err := decode[struct {
		Changes []changeBody `json:"changes"`
	}](r)
	if err != nil {
		return nil, err
	}
	if len(body.Changes) == 0 {
		return nil, invalid("changes", "list at least one change")
	}
	changes, snapshot := make([]catalog.Change, len(body.Changes)), r.catalog
	for i, b := range body.Changes {
		if changes[i], err = b.change(snapshot); err == nil {
			err = cmp.Or(snapshot.Check(changes[i], s.deps.Retention()), r.checkChange(changes[i]))
		}
		if err != nil {
			refusal := errorOf(err)
			return nil, refuse(refusal.Status, fmt.Sprintf("changes[%d].%s", i, refusal.Field), "%s", refusal.Message)
		}
		snapshot = snapshot.Apply(changes[i])
	}
	return changes, nil
}

func (b changeBody) change(before *catalog.Snapshot) (c catalog.Change, err error) {
	switch c.Kind = b.Kind; b.Kind {
	case catalog.PutPolicy:
		return b.putPolicy()
	case catalog.DeletePolicy:
		if _, exists := before.Policy(b.Label); !exists {
			return c, invalid("fcap_key", "%q has no policy", b.Label)
		}
		c.Label = b.Label
	case catalog.PutPackage:
		if b.Package == nil {
			return c, invalid("package", "is missing")
		}
		c.Package, err = b.Package.pkg()
	case catalog.DeletePackage:
		if _, exists := before.Package(b.Ref); !exists {
			return c, invalid("package_id", "seller %q has no package %q", b.Seller, b.ID)
		}
		c.Package.Ref = b.Ref
	default:
		err = invalid("kind", "must be put_policy, delete_policy, put_package or delete_package")
	}
	return c, err
}

// putPolicy takes the label from the change or from its policy: the history gives both.
func (b changeBody) putPolicy() (catalog.Change, error) {
	if b.Policy == nil {
		return catalog.Change{}, invalid("policy", "is missing")
	}
	p, err := b.Policy.policy()
	if p.Label == "" {
		p.Label = b.Label
	}
	if b.Label != "" && b.Label != p.Label {
		err = invalid("fcap_key", "the change says %q, but its policy says %q", b.Label, p.Label)
	}
	return p.Put(), err
}
