package admin

import (
	"net/http"
	"slices"
	"strings"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// access says who may call a route.
type access struct {
	role api.Role
	// scoped says that the route shows and changes only the caller's labels, and so takes limited tokens.
	scoped bool
}

// routeAccess has every route. One that is missing is refused to all but unlimited admins, and fails a test.
var routeAccess = map[string]access{
	"GET /v1/me":                     {api.Read, true},
	"GET /v1/policies":               {api.Read, true},
	"GET /v1/policies/{fcap_key}":    {api.Read, true},
	"PUT /v1/policies/{fcap_key}":    {api.Editor, true},
	"DELETE /v1/policies/{fcap_key}": {api.Editor, true},
	"GET /v1/packages":               {api.Read, true},
	"PUT /v1/packages":               {api.Editor, true},
	"DELETE /v1/packages":            {api.Editor, true},
	"GET /v1/catalog":                {api.Read, true},
	// Only a dry run: the handler asks for more before it writes.
	"POST /v1/catalog":           {api.Read, true},
	"POST /v1/catalog/preview":   {api.Read, true},
	"POST /v1/preview":           {api.Read, true},
	"POST /v1/inspect":           {api.Read, true},
	"GET /v1/history":            {api.Read, true},
	"GET /v1/reports/{fcap_key}": {api.Read, true},
	"GET /v1/sweeps":             {api.Read, true},
	"GET /v1/pixel":              {api.Read, true},
	"POST /v1/pixel/check":       {api.Read, true},
	"POST /v1/pixel/outlook":     {api.Read, true},
	// Whoever has a signed tag can send impressions.
	"POST /v1/pixel/tag": {api.Editor, true},

	// These are about sellers, identities or all of cap state, which belong to no label.
	"GET /v1/tallies":  {api.Read, false},
	"GET /v1/traffic":  {api.Read, false},
	"GET /v1/blocks":   {api.Read, false},
	"POST /v1/block":   {api.Admin, false},
	"POST /v1/unblock": {api.Admin, false},
	"POST /v1/erase":   {api.Admin, false},
	"POST /v1/audit":   {api.Admin, false},
	"POST /v1/repair":  {api.Admin, false},
}

// checkRoute says why the caller may not call a route.
func (c *caller) checkRoute(pattern string) error {
	needed, decided := routeAccess[pattern]
	if !decided {
		needed = access{role: api.Admin}
	}
	if c.Limited() && !needed.scoped {
		return c.outside("", "this request covers all labels")
	}
	return c.checkRole(needed.role)
}

func (c *caller) checkRole(needed api.Role) error {
	if c.Role.Includes(needed) {
		return nil
	}
	return refuse(http.StatusForbidden, "", "this needs the role %s, and the token of %s has %s: ask an admin for a token with that role", needed, c.Name, c.Role)
}

// outside refuses what lies outside the caller's labels.
func (c *caller) outside(field, what string) *api.Error {
	return refuse(http.StatusForbidden, field, "%s, and the token of %s is limited to labels that start with %s (ask an admin if you need more)",
		what, c.Name, strings.Join(c.Prefixes, " or "))
}

func (c *caller) checkLabel(field string, label policy.Label) error {
	if c.Has(label) {
		return nil
	}
	return c.outside(field, string(label)+" is not yours")
}

// checkChange says why the caller may not make, or preview, a change to a policy or a package.
func (r *request) checkChange(c catalog.Change) error {
	if !r.caller.Limited() {
		return nil
	}
	if c.Label != "" {
		return r.caller.checkLabel("fcap_key", c.Label)
	}
	if c.Kind == catalog.PutPackage && len(c.Package.Labels) == 0 {
		return r.caller.outside("fcap_keys", "a package without labels is nobody's")
	}
	for _, label := range c.Package.Labels {
		if err := r.caller.checkLabel("fcap_keys", label); err != nil {
			return err
		}
	}
	return r.checkOwnPackage(c.Package.Ref)
}

// checkOwnPackage refuses a package that is, or was last, registered with someone else's label or with none.
// A deleted package's impressions still count toward its last labels.
func (r *request) checkOwnPackage(ref catalog.Ref) error {
	eras := r.whole.Eras(ref.Fingerprint())
	if !r.caller.Limited() || len(eras) == 0 {
		return nil
	}
	labels := eras[len(eras)-1].Labels
	if len(labels) > 0 && len(catalog.LabelsWithin(labels, r.caller.Has)) == len(labels) {
		return nil
	}
	return r.caller.outside("package_id", "package "+string(ref.ID)+" of "+string(ref.Seller)+" is not yours alone")
}

// checkVisiblePackage gives a limited caller the same refusal for someone else's package as for one that is not registered.
func (r *request) checkVisiblePackage(ref catalog.Ref) error {
	if _, visible := r.catalog.Package(ref); visible || !r.caller.Limited() {
		return nil
	}
	return r.caller.outside("package_id", "no package of yours has this seller and id")
}

// meRoute does not wait for Kafka, so that the console opens while Kafka is away.
func (s *Server) meRoute() {
	handleAtOnce(s, "GET /v1/me", func(r *request) (api.Rights, error) {
		allowed := slices.DeleteFunc(s.Routes(), func(route string) bool { return r.caller.checkRoute(route) != nil })
		return api.Rights{Caller: r.caller.Caller, Routes: allowed}, nil
	})
}
