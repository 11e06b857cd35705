package adminclient

import (
	"context"
	"net/http"
	"strconv"

	"example.com/capline/pkg/api"
)

// Inspect explains the caps of one user's identities, each a token such as
// "rampid:abc" or a key, and lists up to limit of their impressions.
func (c *Client) Inspect(ctx context.Context, identities []string, limit int) (api.Inspection, error) {
	return call[api.Inspection](ctx, c, request{http.MethodPost, "/v1/inspect", params("limit", strconv.Itoa(limit)), api.InspectRequest{Identities: identities}})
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
	for name, day := range map[string]*api.Date{"from": scope.From, "to": scope.To} {
		if day != nil {
			query.Set(name, day.String())
		}
	}
	return callLong[api.Report](ctx, c, request{method: http.MethodGet, path: "/v1/reports/" + string(scope.Label), query: query}, progress)
}
