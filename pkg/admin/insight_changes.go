package admin

import (
	"fmt"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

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
			err = snapshot.Check(changes[i], s.deps.Retention)
		}
		if err != nil {
			problem := errorOf(err).Problem
			return nil, invalid(fmt.Sprintf("changes[%d].%s", i, problem.Field), "%s", problem.Message)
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
