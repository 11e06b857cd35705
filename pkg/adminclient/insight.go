package adminclient

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/seller"
)

// Inspect explains the caps of one user's identities, each a token such as
// "rampid:abc" or a key, and lists up to limit of their impressions.
func (c *Client) Inspect(ctx context.Context, identities []string, limit int) (api.Inspection, error) {
	return call[api.Inspection](ctx, c, request{http.MethodPost, "/v1/inspect", params("limit", strconv.Itoa(limit)), c.naming(identities)})
}

// PreviewOptions say how a preview is made.
type PreviewOptions struct {
	// Exact reads every user concerned instead of a sample.
	Exact bool
	// Progress may be nil.
	Progress func(done, total int64)
}

// Preview says what some changes would do, and makes none.
func (c *Client) Preview(ctx context.Context, changes []api.Change, options PreviewOptions) (api.Preview, error) {
	query := params("exact", strconv.FormatBool(options.Exact))
	return callLong[api.Preview](ctx, c, request{http.MethodPost, "/v1/preview", query, map[string][]api.Change{"changes": changes}}, options.Progress)
}

// PreviewCatalog says what applying a catalog would do.
func (c *Client) PreviewCatalog(ctx context.Context, file api.File, prune bool, options PreviewOptions) (api.Preview, error) {
	query := params("exact", strconv.FormatBool(options.Exact), "prune", strconv.FormatBool(prune))
	return callLong[api.Preview](ctx, c, request{http.MethodPost, "/v1/catalog/preview", query, file}, options.Progress)
}

// Report sums up a label's delivery. progress may be nil.
func (c *Client) Report(ctx context.Context, scope api.Scope, progress func(done, total int64)) (api.Report, error) {
	if err := scope.Label.Validate(); err != nil {
		return api.Report{}, err
	}
	query := params("rows", strconv.FormatBool(scope.Rows))
	setDays(query, scope.From, scope.To)
	return callLong[api.Report](ctx, c, request{method: http.MethodGet, path: "/v1/reports/" + string(scope.Label), query: query}, progress)
}

func setDays(query url.Values, from, to *api.Date) {
	for name, day := range map[string]*api.Date{"from": from, "to": to} {
		if day != nil {
			query.Set(name, day.String())
		}
	}
}

// Tallies says by seller what did not count toward a cap. An empty seller is all of them, and a nil day is no bound.
func (c *Client) Tallies(ctx context.Context, only seller.URL, from, to *api.Date) (api.Tallies, error) {
	query := url.Values{}
	if only != "" {
		query.Set("seller_agent_url", string(only))
	}
	setDays(query, from, to)
	return call[api.Tallies](ctx, c, request{method: http.MethodGet, path: "/v1/tallies", query: query})
}

// Outlook says what would become of an exposure, and counts nothing.
func (c *Client) Outlook(ctx context.Context, exposure api.OutlookRequest) (api.Outlook, error) {
	return call[api.Outlook](ctx, c, request{http.MethodPost, "/v1/pixel/outlook", nil, exposure})
}
