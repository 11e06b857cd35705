package admin

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// version returns the version of the policy or package that a change names, in the request's catalog.
func (s *Server) version(r *request, of catalog.Change) catalog.Version {
	version, _ := s.deps.Catalog.Version(of, r.catalog.Revision())
	return version
}

func etagOf(version catalog.Version) string { return `"` + string(version) + `"` }

func (r *request) setETag(version catalog.Version) {
	if version != catalog.Absent {
		r.w.Header().Set("ETag", etagOf(version))
	}
}

var etagPattern = regexp.MustCompile(`^(\*|(W/)?"[^"]*")$`)

// condition is a request's If-Match and If-None-Match, as RFC 9110 section 13.1 has them.
type condition struct{ match, noneMatch []string }

func (r *request) condition() (c condition, err error) {
	if c.match, err = r.etags("If-Match"); err == nil {
		c.noneMatch, err = r.etags("If-None-Match")
	}
	return c, err
}

// etags refuses a header that is empty or malformed: a script's unset variable must not make a change unconditional.
func (r *request) etags(header string) (etags []string, err error) {
	for _, line := range r.Header.Values(header) {
		for etag := range strings.SplitSeq(line, ",") {
			if etag = strings.TrimSpace(etag); !etagPattern.MatchString(etag) {
				return nil, refuse(http.StatusPreconditionFailed, header, "must be * or an ETag as a GET gave it, with its quotes")
			}
			etags = append(etags, etag)
		}
	}
	return etags, nil
}

func (c condition) given() bool { return c.match != nil || c.noneMatch != nil }

// check returns a 412, with the present value, unless the condition holds for what a change names.
func (c condition) check(r *request, change catalog.Change, version catalog.Version) error {
	present := editOf(r.catalog, change)
	exists := present.OldPolicy != nil || present.OldPackage != nil
	names := func(etags []string, etag string) bool {
		return exists && (slices.Contains(etags, "*") || slices.Contains(etags, etag))
	}
	var refusal *api.Error
	switch etag := etagOf(version); {
	case c.match != nil && !exists:
		refusal = refuse(http.StatusPreconditionFailed, "", "%s was deleted since you read it, so nothing was changed: create it anew if you still want it", nameOf(change))
	case c.match != nil && !names(c.match, etag):
		refusal = refuse(http.StatusPreconditionFailed, "", "%s was changed since you read it, so nothing was changed: read it again, and make your edit to that", nameOf(change))
	case names(c.noneMatch, etag), names(c.noneMatch, "W/"+etag):
		refusal = refuse(http.StatusPreconditionFailed, "", "%s exists already, so nothing was changed: edit it, or choose another name", nameOf(change))
	default:
		return nil
	}
	if exists {
		refusal.Present = &api.Present{ETag: etagOf(version), Policy: present.OldPolicy, Package: present.OldPackage}
	}
	return refusal
}

// nameOf names the policy or package of a change.
func nameOf(c catalog.Change) string {
	if c.Label != "" {
		return "policy " + string(c.Label)
	}
	return "package " + string(c.Package.ID) + " of " + string(c.Package.Seller)
}
