package adminclient

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// callPolicy checks the label first, because a wrong one may name another path.
func callPolicy[T any](ctx context.Context, c *Client, label policy.Label, r request) (result T, err error) {
	if err := label.Validate(); err != nil {
		return result, err
	}
	r.path = policyPath(label)
	return call[T](ctx, c, r)
}

func policyPath(label policy.Label) string { return "/v1/policies/" + string(label) }

// PutPolicy creates or replaces a label's policy.
func (c *Client) PutPolicy(ctx context.Context, label policy.Label, p policy.Policy) (api.Outcome, error) {
	return callPolicy[api.Outcome](ctx, c, label, request{method: http.MethodPut, body: p})
}

// Policy returns a label's policy.
func (c *Client) Policy(ctx context.Context, label policy.Label) (api.Policy, error) {
	return callPolicy[api.Policy](ctx, c, label, request{method: http.MethodGet})
}

// DeletePolicy deletes a label's policy.
func (c *Client) DeletePolicy(ctx context.Context, label policy.Label) (api.Outcome, error) {
	return callPolicy[api.Outcome](ctx, c, label, request{method: http.MethodDelete})
}

// Policies returns all policies whose labels contain some text, which may be empty.
func (c *Client) Policies(ctx context.Context, search string) ([]api.Policy, error) {
	return collect(ctx, c, "/v1/policies", params("q", search),
		func(page api.PolicyPage) ([]api.Policy, string) { return page.Policies, page.Next })
}

// collect reads every page of a list.
func collect[Page, Item any](ctx context.Context, c *Client, path string, query url.Values, open func(Page) (items []Item, next string)) ([]Item, error) {
	query.Set("limit", strconv.Itoa(api.MaxPageSize))
	for all := []Item{}; ; {
		page, err := call[Page](ctx, c, request{method: http.MethodGet, path: path, query: query})
		if err != nil {
			return nil, err
		}
		items, next := open(page)
		if all = append(all, items...); next == "" {
			return all, nil
		}
		query.Set("after", next)
	}
}

func packageRequest(method string, ref catalog.Ref) request {
	return request{method: method, path: "/v1/packages", query: url.Values{"seller_agent_url": {string(ref.Seller)}, "package_id": {string(ref.ID)}}}
}

// PutPackage creates or replaces a package.
func (c *Client) PutPackage(ctx context.Context, p catalog.Package) (api.Outcome, error) {
	return call[api.Outcome](ctx, c, request{method: http.MethodPut, path: "/v1/packages", body: p})
}

// Package returns a package.
func (c *Client) Package(ctx context.Context, ref catalog.Ref) (catalog.Package, error) {
	return call[catalog.Package](ctx, c, packageRequest(http.MethodGet, ref))
}

// DeletePackage deletes a package.
func (c *Client) DeletePackage(ctx context.Context, ref catalog.Ref) (api.Outcome, error) {
	return call[api.Outcome](ctx, c, packageRequest(http.MethodDelete, ref))
}

// PackageFilter narrows a list of packages by each field that is set.
type PackageFilter struct {
	Seller seller.URL
	Label  policy.Label
	// Search is part of an id, a seller or a label, in any case.
	Search string
	Paused bool
}

// Packages returns all packages that pass a filter.
func (c *Client) Packages(ctx context.Context, f PackageFilter) ([]catalog.Package, error) {
	query := params("seller_agent_url", string(f.Seller), "fcap_key", string(f.Label), "q", f.Search)
	if f.Paused {
		query.Set("active", "false")
	}
	return collect(ctx, c, "/v1/packages", query,
		func(page api.PackagePage) ([]catalog.Package, string) { return page.Packages, page.Next })
}

// Export returns the whole catalog at one revision.
func (c *Client) Export(ctx context.Context) (api.File, error) {
	return call[api.File](ctx, c, request{method: http.MethodGet, path: "/v1/catalog"})
}

// ExportAt returns the whole catalog as it was at a revision.
func (c *Client) ExportAt(ctx context.Context, revision catalog.Revision) (api.File, error) {
	return call[api.File](ctx, c, request{method: http.MethodGet, path: "/v1/catalog", query: params("revision", strconv.FormatInt(int64(revision), 10))})
}

// ApplyOptions change what Apply does.
type ApplyOptions struct {
	// Prune deletes the policies and packages that the file does not list.
	Prune bool
	// DryRun checks and compares, and changes nothing.
	DryRun bool
	// IfRevision, such as that of a dry run, refuses all of the file if anything that it would change was changed later.
	IfRevision *catalog.Revision
}

// Apply makes the catalog match a file. If any policy or package is wrong, nothing changes. What someone else
// changes meanwhile is kept, and gives an error with status 409 after the rest was applied.
func (c *Client) Apply(ctx context.Context, file api.File, options ApplyOptions) (api.Applied, error) {
	query := params("prune", strconv.FormatBool(options.Prune), "dry_run", strconv.FormatBool(options.DryRun))
	if options.IfRevision != nil {
		query.Set("if_revision", strconv.FormatInt(int64(*options.IfRevision), 10))
	}
	return call[api.Applied](ctx, c, request{http.MethodPost, "/v1/catalog", query, file})
}

// HistoryFilter narrows the history by each field that is set.
type HistoryFilter struct {
	// Label finds changes to its policy, and packages that were put with it.
	Label   policy.Label
	Package catalog.Ref
	// Before is the Next of an earlier page.
	Before catalog.Revision
	Limit  int
}

// History returns a page of changes, newest first.
func (c *Client) History(ctx context.Context, f HistoryFilter) (api.HistoryPage, error) {
	query := params("fcap_key", string(f.Label), "seller_agent_url", string(f.Package.Seller), "package_id", string(f.Package.ID))
	if f.Before != 0 {
		query.Set("before", strconv.FormatInt(int64(f.Before), 10))
	}
	if f.Limit != 0 {
		query.Set("limit", strconv.Itoa(f.Limit))
	}
	return call[api.HistoryPage](ctx, c, request{method: http.MethodGet, path: "/v1/history", query: query})
}
