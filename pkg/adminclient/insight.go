package adminclient

import (
	"context"
	"net/http"
	"strconv"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/internal/service/policyreeval/admin"
)

// Inspect explains the caps of one user's identities, each a token such as
// "rampid:abc" or a key, and lists up to limit of their impressions.
func (c *Client) Inspect(ctx context.Context, identities []string, limit int) (insight.Inspection, error) {
	return call[insight.Inspection](ctx, c, request{http.MethodPost, "/v1/inspect", params("limit", strconv.Itoa(limit)), admin.Inspect{Identities: identities}})
}

// PreviewOptions say how a preview is made.
type PreviewOptions struct {
	// Exact reads every user concerned instead of a sample.
	Exact bool
	// Progress may be nil.
	Progress insight.Progress
}

// Preview says what some changes would do, and makes none.
func (c *Client) Preview(ctx context.Context, changes []admin.Change, options PreviewOptions) (insight.Preview, error) {
	query := params("exact", strconv.FormatBool(options.Exact))
	return callLong[insight.Preview](ctx, c, request{http.MethodPost, "/v1/preview", query, map[string][]admin.Change{"changes": changes}}, options.Progress)
}

// PreviewCatalog says what applying a catalog would do.
func (c *Client) PreviewCatalog(ctx context.Context, file catalogfile.File, prune bool, options PreviewOptions) (insight.Preview, error) {
	query := params("exact", strconv.FormatBool(options.Exact), "prune", strconv.FormatBool(prune))
	return callLong[insight.Preview](ctx, c, request{http.MethodPost, "/v1/catalog/preview", query, file}, options.Progress)
}

// Report sums up a label's delivery. progress may be nil.
func (c *Client) Report(ctx context.Context, scope insight.Scope, progress insight.Progress) (insight.Report, error) {
	if err := scope.Label.Validate(); err != nil {
		return insight.Report{}, err
	}
	query := params("rows", strconv.FormatBool(scope.Rows))
	for name, day := range map[string]*insight.Date{"from": scope.From, "to": scope.To} {
		if day != nil {
			query.Set(name, day.String())
		}
	}
	return callLong[insight.Report](ctx, c, request{method: http.MethodGet, path: "/v1/reports/" + string(scope.Label), query: query}, progress)
}
