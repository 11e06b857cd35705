package adminclient

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// Sweeps says how far cap state has followed the catalog.
func (c *Client) Sweeps(ctx context.Context) (api.SweepStatus, error) {
	return call[api.SweepStatus](ctx, c, request{method: http.MethodGet, path: "/v1/sweeps"})
}

// AwaitSweep returns once cap state follows a revision. It passes each status
// that it sees before that to report, which may be nil.
func (c *Client) AwaitSweep(ctx context.Context, revision catalog.Revision, report func(api.SweepStatus)) (api.SweepStatus, error) {
	poll := func() (api.SweepStatus, error) {
		status, err := c.Sweeps(ctx)
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status < http.StatusInternalServerError {
			return status, backoff.Permanent(err)
		}
		return status, err
	}
	for {
		// A sweep outlives a restart of policy-reeval, and so does the wait for it.
		status, err := backoff.Retry(ctx, poll, backoff.WithMaxElapsedTime(time.Minute))
		if err != nil || status.Swept >= revision {
			return status, err
		}
		if report != nil {
			report(status)
		}
		select {
		case <-time.After(150 * time.Millisecond):
		case <-ctx.Done():
			return status, context.Cause(ctx)
		}
	}
}

// Repair asks for a sweep of all cap state.
func (c *Client) Repair(ctx context.Context) (api.Outcome, error) {
	return call[api.Outcome](ctx, c, request{method: http.MethodPost, path: "/v1/repair"})
}

// Audit counts the entries that Repair would change. report may be nil.
func (c *Client) Audit(ctx context.Context, report func(done, total int64)) (api.Sweep, error) {
	return callLong[api.Sweep](ctx, c, request{method: http.MethodPost, path: "/v1/audit"}, report)
}
