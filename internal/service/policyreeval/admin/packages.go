package admin

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	strict "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

func (s *Server) packageRoutes() {
	s.route("GET /v1/packages", []string{"seller_agent_url", "package_id", "fcap_key", "active", "q", "after", "limit"}, func(r *request) error {
		if r.query.Has("package_id") {
			return respond(r, s.getPackage)
		}
		return respond(r, listPackages)
	})
	handle(s, "PUT /v1/packages", s.putPackage)
	handle(s, "DELETE /v1/packages", s.deletePackage, "seller_agent_url", "package_id")
}

func listPackages(r *request) (api.PackagePage, error) {
	size, sizeErr := r.pageSize()
	only, sellerErr := r.sellerFilter()
	label, labelErr := r.labelFilter()
	after, afterErr := parseCursor(r.query.Get("after"))
	hasStatus, statusErr := r.statusFilter()
	if err := cmp.Or(sizeErr, sellerErr, labelErr, afterErr, statusErr); err != nil {
		return api.PackagePage{}, err
	}
	matches := r.searcher()
	found := func(p catalog.Package) bool {
		return matches(string(p.ID)) || matches(string(p.Seller)) ||
			slices.ContainsFunc(p.Labels, func(l policy.Label) bool { return matches(string(l)) })
	}
	page := api.PackagePage{Revision: r.catalog.Revision(), Packages: []catalog.Package{}}
	for p := range r.catalog.Packages(catalog.Ref{Seller: only}) {
		if only != "" && p.Seller != only {
			break
		}
		if label != "" && !slices.Contains(p.Labels, label) || !hasStatus(p.Status) || !found(p) {
			continue
		}
		page.Total++
		switch {
		case cmp.Or(cmp.Compare(p.Seller, after.Seller), cmp.Compare(p.ID, after.ID)) <= 0:
		case len(page.Packages) < size:
			page.Packages = append(page.Packages, p)
		case page.Next == "":
			page.Next = cursorOf(page.Packages[size-1].Ref)
		}
	}
	return page, nil
}

// cursorOf names a place in the list. It stays valid when packages are added or deleted.
func cursorOf(ref catalog.Ref) string {
	return base64.RawURLEncoding.EncodeToString([]byte(string(ref.Seller) + " " + string(ref.ID)))
}

func parseCursor(cursor string) (catalog.Ref, error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	url, id, found := strings.Cut(string(text), " ")
	if cursor != "" && (err != nil || !found) {
		return catalog.Ref{}, invalid("after", `must be the "next" of an earlier page`)
	}
	return catalog.Ref{Seller: seller.URL(url), ID: catalog.PackageID(id)}, nil
}

func noPackage(ref catalog.Ref) error {
	return notFound("package_id", "%s has no package %s: check its spelling and case against the list of packages", ref.Seller, ref.ID)
}

func (s *Server) getPackage(r *request) (catalog.Package, error) {
	ref, err := r.ref()
	if err != nil {
		return catalog.Package{}, err
	}
	p, ok := r.catalog.Package(ref)
	if !ok {
		return p, noPackage(ref)
	}
	r.setETag(s.version(r, catalog.Change{Kind: catalog.PutPackage, Package: p}))
	return p, nil
}

// packageBody is a package as a request gives it.
type packageBody struct {
	catalog.Package
	Labels labelList `json:"fcap_keys"`
}

// labelList is nil only when its field is left out, which must not uncap a
// package by accident. Null is how many languages write an empty list.
type labelList []policy.Label

func (l *labelList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var labels []policy.Label
	err := strict.UnmarshalDecode(decoder, &labels)
	*l = append(labelList{}, labels...)
	return err
}

func (b packageBody) pkg() (catalog.Package, error) {
	p := b.Package
	if p.Labels = b.Labels; b.Labels == nil {
		return p, cmp.Or[error](p.Validate(), catalogfile.ErrNoLabels)
	}
	return p, nil
}

func (s *Server) putPackage(r *request) (api.Outcome, error) {
	body, err := decode[packageBody](r)
	if err != nil {
		return api.Outcome{}, err
	}
	p, err := body.pkg()
	if err != nil {
		return api.Outcome{}, err
	}
	return s.edit(r, catalog.Change{Kind: catalog.PutPackage, Package: p})
}

func (s *Server) deletePackage(r *request) (api.Outcome, error) {
	ref, err := r.ref()
	if err != nil {
		return api.Outcome{}, err
	}
	return s.edit(r, catalog.Change{Kind: catalog.DeletePackage, Package: catalog.Package{Ref: ref}})
}
