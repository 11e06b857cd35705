package admin

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

const defaultPageSize = 100

// request is an authenticated request.
type request struct {
	*http.Request
	w      http.ResponseWriter
	query  url.Values
	caller *caller
	// whole holds every change that was acknowledged before the request came. catalog
	// is the part of it that the caller may see, from which answers are made.
	whole, catalog *catalog.Snapshot
}

// use has the request work on a snapshot.
func (r *request) use(snapshot *catalog.Snapshot) {
	r.whole, r.catalog = snapshot, r.caller.view(snapshot)
	r.setRevision(snapshot.Revision())
}

func (r *request) setRevision(revision catalog.Revision) {
	r.w.Header().Set(RevisionHeader, strconv.FormatInt(int64(revision), 10))
}

// parseQuery refuses what a route does not take: a misspelt dry_run must not make a real run.
func parseQuery(raw string, params []string) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, invalid("", "the query cannot be read: %v", err)
	}
	for name, values := range query {
		switch {
		case len(params) == 0:
			return nil, invalid(name, "this request takes no parameters")
		case !slices.Contains(params, name):
			return nil, invalid(name, "is not a parameter of this request, which takes %s", strings.Join(params, ", "))
		case len(values) > 1:
			return nil, invalid(name, "is given %d times", len(values))
		}
	}
	return query, nil
}

// flag reads a parameter that is false unless it is given.
func (r *request) flag(name string) (bool, error) {
	if !r.query.Has(name) {
		return false, nil
	}
	value, err := strconv.ParseBool(r.query.Get(name))
	if err != nil {
		return false, invalid(name, "must be true or false")
	}
	return value, nil
}

// number reads a parameter from least to most.
func (r *request) number(name string, fallback, least, most int64) (int64, error) {
	if !r.query.Has(name) {
		return fallback, nil
	}
	n, err := strconv.ParseInt(r.query.Get(name), 10, 64)
	if err != nil || n < least || n > most {
		return 0, invalid(name, "must be a whole number from %d to %d", least, most)
	}
	return n, nil
}

func (r *request) pageSize() (int, error) {
	n, err := r.number("limit", defaultPageSize, 1, api.MaxPageSize)
	return int(n), err
}

// label reads the {fcap_key} in the path.
func (r *request) label() (policy.Label, error) { return r.parseLabel(r.PathValue("fcap_key")) }

// labelFilter reads the parameter fcap_key, which may be absent.
func (r *request) labelFilter() (policy.Label, error) {
	if !r.query.Has("fcap_key") {
		return "", nil
	}
	return r.parseLabel(r.query.Get("fcap_key"))
}

// parseLabel also refuses a label that is not the caller's.
func (r *request) parseLabel(text string) (policy.Label, error) {
	label, err := policy.ParseLabel(text)
	if err != nil {
		return "", invalid("fcap_key", "%v", err)
	}
	return label, r.caller.checkLabel("fcap_key", label)
}

// statusFilter returns a test for the parameter active, which may be absent.
func (r *request) statusFilter() (func(policy.Status) bool, error) {
	active, err := r.flag("active")
	given := r.query.Has("active")
	return func(status policy.Status) bool { return !given || status == policy.StatusOf(active) }, err
}

// sellerFilter reads the parameter seller_agent_url, which may be absent.
func (r *request) sellerFilter() (seller.URL, error) {
	if !r.query.Has("seller_agent_url") {
		return "", nil
	}
	canonical, err := seller.Parse(r.query.Get("seller_agent_url"))
	if err != nil {
		return "", invalid("seller_agent_url", "%v", err)
	}
	return canonical, nil
}

// ref reads the two parameters that name a package.
func (r *request) ref() (catalog.Ref, error) {
	canonical, err := r.sellerFilter()
	if err != nil {
		return catalog.Ref{}, err
	}
	ref := catalog.Ref{Seller: canonical, ID: catalog.PackageID(r.query.Get("package_id"))}
	return ref, ref.Validate()
}

// searcher returns a test for the parameter q, which matches part of a name in any case.
func (r *request) searcher() func(name string) bool {
	wanted := strings.ToLower(strings.TrimSpace(r.query.Get("q")))
	return func(name string) bool { return wanted == "" || strings.Contains(strings.ToLower(name), wanted) }
}

// date reads a parameter that is a day, or nil if it is absent.
func (r *request) date(name string) (*api.Date, error) {
	if !r.query.Has(name) {
		return nil, nil
	}
	var date api.Date
	if err := date.UnmarshalText([]byte(r.query.Get(name))); err != nil {
		return nil, invalid(name, "%v", err)
	}
	return &date, nil
}
