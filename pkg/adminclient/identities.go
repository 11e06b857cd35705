package adminclient

import (
	"context"
	"net/http"
	"strconv"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/seller"
)

// ForSeller returns a client whose Inspect, Erase, Block and Unblock read
// identities as that seller sends them. A publisher_first_party id needs it.
func (c *Client) ForSeller(url seller.URL) *Client {
	scoped := *c
	scoped.seller = url
	return &scoped
}

func (c *Client) naming(identities []string) api.IdentitiesRequest {
	return api.IdentitiesRequest{Identities: identities, Seller: string(c.seller)}
}

// Erase forgets up to catalog.MaxErased identities, each a token such as "rampid:abc", an address such
// as "hashed_email:sam@example.com", or a key. Their data is gone once AwaitSweep returns for the revision.
func (c *Client) Erase(ctx context.Context, identities ...string) (api.Erased, error) {
	return c.EraseWith(ctx, EraseOptions{}, identities...)
}

// EraseOptions say how an erasure is made.
type EraseOptions struct {
	// DryRun erases nothing, and says what would go and which identities are linked.
	DryRun bool
	// WithLinked also erases those that have arrived on one impression with a named one, unless they may be shared.
	WithLinked bool
}

// EraseWith is Erase with options.
func (c *Client) EraseWith(ctx context.Context, options EraseOptions, identities ...string) (api.Erased, error) {
	query := params("wait_seconds", "0")
	for name, set := range map[string]bool{"dry_run": options.DryRun, "with_linked": options.WithLinked} {
		if set {
			query.Set(name, "true")
		}
	}
	return call[api.Erased](ctx, c, request{http.MethodPost, "/v1/erase", query, c.naming(identities)})
}

// Block makes identities count as never sent. It removes them from the logs for good, as Erase does.
func (c *Client) Block(ctx context.Context, identities ...string) (api.Blocked, error) {
	return call[api.Blocked](ctx, c, request{method: http.MethodPost, path: "/v1/block", body: c.naming(identities)})
}

// Unblock makes blocked identities count from now on. Capline never blocks them by itself again.
func (c *Client) Unblock(ctx context.Context, identities ...string) (api.Unblocked, error) {
	return call[api.Unblocked](ctx, c, request{method: http.MethodPost, path: "/v1/unblock", body: c.naming(identities)})
}

// Blocks lists all blocked identities, in the order of their keys.
func (c *Client) Blocks(ctx context.Context) ([]api.Block, error) {
	blocks := []api.Block{}
	for after := ""; ; {
		page, err := call[api.BlockPage](ctx, c, request{method: http.MethodGet, path: "/v1/blocks", query: params("after", after, "limit", strconv.Itoa(api.MaxPageSize))})
		if err != nil {
			return nil, err
		}
		if blocks, after = append(blocks, page.Blocks...), page.Next; after == "" {
			return blocks, nil
		}
	}
}
