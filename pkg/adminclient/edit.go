package adminclient

import (
	"context"
	"errors"
	"net/http"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// ETag names one state of a policy or a package.
type ETag string

// IfMatch returns a client whose puts and deletes fail with status 412 unless the policy or package still has an ETag.
func (c *Client) IfMatch(etag ETag) *Client { return c.on("If-Match", string(etag)) }

// IfAbsent returns a client whose puts fail with status 412 if the policy or package exists.
func (c *Client) IfAbsent() *Client { return c.on("If-None-Match", "*") }

func (c *Client) on(header, value string) *Client {
	conditional := *c
	conditional.condition = http.Header{header: {value}}
	return &conditional
}

// PolicyWithETag returns a label's policy, and its ETag for IfMatch.
func (c *Client) PolicyWithETag(ctx context.Context, label policy.Label) (api.Policy, ETag, error) {
	if err := label.Validate(); err != nil {
		return api.Policy{}, "", err
	}
	return callWithETag[api.Policy](ctx, c, request{method: http.MethodGet, path: policyPath(label)})
}

// PackageWithETag returns a package, and its ETag for IfMatch.
func (c *Client) PackageWithETag(ctx context.Context, ref catalog.Ref) (catalog.Package, ETag, error) {
	return callWithETag[catalog.Package](ctx, c, packageRequest(http.MethodGet, ref))
}

// EditPolicy reads a policy, lets edit change it, and puts it back. If someone else changes
// it in between, edit is called again with theirs, so that neither change is lost.
func (c *Client) EditPolicy(ctx context.Context, label policy.Label, edit func(*policy.Policy) error) (api.Outcome, error) {
	return whileOvertaken(func() (api.Outcome, error) {
		p, etag, err := c.PolicyWithETag(ctx, label)
		if err == nil {
			err = edit(&p.Policy)
		}
		if err != nil {
			return api.Outcome{}, err
		}
		return c.IfMatch(etag).PutPolicy(ctx, label, p.Policy)
	})
}

// EditPackage is EditPolicy for a package. edit must leave its Ref as it is.
func (c *Client) EditPackage(ctx context.Context, ref catalog.Ref, edit func(*catalog.Package) error) (api.Outcome, error) {
	return whileOvertaken(func() (api.Outcome, error) {
		p, etag, err := c.PackageWithETag(ctx, ref)
		if err == nil {
			err = edit(&p)
		}
		if err != nil {
			return api.Outcome{}, err
		}
		return c.IfMatch(etag).PutPackage(ctx, p)
	})
}

// whileOvertaken tries again after a 412, but not for ever: behind a proxy that rewrites ETags, every try gets one.
func whileOvertaken(try func() (api.Outcome, error)) (outcome api.Outcome, err error) {
	const mostTries = 20
	for range mostTries {
		outcome, err = try()
		if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Status != http.StatusPreconditionFailed {
			break
		}
	}
	return outcome, err
}
