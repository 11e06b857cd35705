// Package adminclient calls the management API. A request that the server
// refuses gives an *api.Error.
package adminclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/seller"
)

// Config says how to reach the API.
type Config struct {
	// URL is where policy-reeval serves the API, and Token is its bearer token.
	URL, Token string
	// URLName is what errors call the URL, such as the name of the setting that it came from. It may be empty.
	URLName string
}

// Client is safe for concurrent use.
type Client struct {
	base *url.URL
	// where is base for errors: without a password, and with its name.
	where string
	token string
	http  *http.Client
	// seller is set by ForSeller.
	seller seller.URL
	// condition is set by IfMatch and IfAbsent.
	condition http.Header
}

// New checks the settings. It makes no request.
func New(config Config) (*Client, error) {
	address, token := strings.TrimSpace(config.URL), strings.TrimSpace(config.Token)
	name := cmp.Or(config.URLName, "Config.URL")
	base, err := url.Parse(address)
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, fmt.Errorf("%s must start with http:// or https://, as in http://127.0.0.1:8081", name)
	case token == "":
		return nil, errors.New("Config.Token is empty: give the token that policy-reeval was started with")
	}
	// Following a redirect would turn a change into a GET, which succeeds.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, where: base.Redacted() + " (" + name + ")", token: token, http: &http.Client{CheckRedirect: stay}}, nil
}

// request is one call. Its path is escaped, and its body, if any, is sent as JSON.
type request struct {
	method, path string
	query        url.Values
	body         any
}

// call makes a request and reads its answer.
func call[T any](ctx context.Context, c *Client, r request) (T, error) {
	result, _, err := callWithETag[T](ctx, c, r)
	return result, err
}

func callWithETag[T any](ctx context.Context, c *Client, r request) (result T, etag ETag, err error) {
	response, err := c.send(ctx, r, "application/json")
	if err != nil {
		return result, "", err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&result); err != nil {
		return result, "", c.unreadable(err)
	}
	return result, ETag(response.Header.Get("ETag")), nil
}

// Me returns whose token the client has, and what it may do.
func (c *Client) Me(ctx context.Context) (api.Rights, error) {
	return call[api.Rights](ctx, c, request{method: http.MethodGet, path: "/v1/me"})
}

// callLong is call for a route that reports its progress. report may be nil.
func callLong[T any](ctx context.Context, c *Client, r request, report func(done, total int64)) (result T, err error) {
	response, err := c.send(ctx, r, api.StreamType)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	for lines := json.NewDecoder(response.Body); ; {
		var line api.Line[T]
		switch err := lines.Decode(&line); {
		case err != nil:
			return result, c.unreadable(err)
		case line.Error != nil:
			line.Error.Status = http.StatusServiceUnavailable
			return result, line.Error
		case line.Result != nil:
			return *line.Result, nil
		case line.Progress != nil && report != nil:
			report(line.Progress.Done, line.Progress.Total)
		}
	}
}

func (c *Client) unreadable(err error) error {
	return fmt.Errorf("the answer of %s is cut short, or is not the management API's: %w", c.base.Redacted(), err)
}

// send returns a response only if it is a success.
func (c *Client) send(ctx context.Context, r request, accept string) (*http.Response, error) {
	var body bytes.Buffer
	if r.body != nil {
		if err := json.NewEncoder(&body).Encode(r.body); err != nil {
			return nil, err
		}
	}
	target := c.base.JoinPath(r.path)
	target.RawQuery = r.query.Encode()
	out, err := http.NewRequestWithContext(ctx, r.method, target.String(), &body)
	if err != nil {
		return nil, err
	}
	if r.method == http.MethodPut || r.method == http.MethodDelete {
		maps.Copy(out.Header, c.condition)
	}
	out.Header.Set("Authorization", "Bearer "+c.token)
	out.Header.Set("Accept", accept)
	if r.body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(out)
	if err != nil {
		return nil, fmt.Errorf("no answer from the management API at %s: %w", c.where, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	refusal := &api.Error{Status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answered %s, and not as the management API does", c.where, response.Status)
	}
	return nil, refusal
}

// params makes a query of names and values in turn, and leaves out the empty values.
func params(pairs ...string) url.Values {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return query
}
