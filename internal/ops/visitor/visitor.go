// Package visitor plays a publisher's part over HTTP: it asks Identity Match
// about a user, and fires the pixel of an ad that it serves.
package visitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/seller"
)

// Client reaches one deployment. It is safe for concurrent use.
type Client struct {
	HTTP *http.Client
	// MatchURL and PixelURL are the base URLs of identity-match and ingest.
	MatchURL, PixelURL string
	MatchToken         string
	Signatures         pixel.Signatures
	// Consent, if set, goes with every request to Identity Match.
	Consent json.RawMessage
}

// Match asks which of a seller's packages a user may see. With no ids it asks about all of them.
func (c *Client) Match(ctx context.Context, at seller.URL, user []trustedmatch.Identity, ids ...catalog.PackageID) (trustedmatch.Response, error) {
	var answer struct {
		trustedmatch.Response
		Message string `json:"message"`
	}
	body, err := json.Marshal(trustedmatch.Request{Type: trustedmatch.RequestType, RequestID: uuid.NewString(), Seller: string(at), Identities: user, PackageIDs: ids, Consent: c.Consent})
	if err != nil {
		return answer.Response, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(c.MatchURL, "/")+"/identity", bytes.NewReader(body))
	if err != nil {
		return answer.Response, err
	}
	request.Header.Set("Authorization", "Bearer "+c.MatchToken)
	request.Header.Set("Content-Type", "application/json")
	if body, err = c.do(request); err == nil {
		err = json.Unmarshal(body, &answer)
	}
	if err == nil && answer.Type != trustedmatch.ResponseType {
		err = fmt.Errorf("it answered with an error: %s", answer.Message)
	}
	if err != nil {
		return answer.Response, fmt.Errorf("identity-match: %w", err)
	}
	return answer.Response, nil
}

// Fire reports one impression of a package, with the token that Match gave. It returns once Kafka has it.
func (c *Client) Fire(ctx context.Context, p catalog.Ref, impressionID string, token []trustedmatch.Chunk) error {
	var slots [2]string
	for i := range min(len(token), len(slots)) {
		slots[i] = token[i].Value
	}
	macros := pixel.Macros{ImpressionID: url.QueryEscape(impressionID), Token: slots[0], Token2: slots[1]}
	target, err := pixel.Tag{Base: c.PixelURL, Package: p, Macros: macros}.URL(c.Signatures)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err == nil {
		_, err = c.do(request)
	}
	if err != nil {
		return fmt.Errorf("ingest: %w", err)
	}
	return nil
}

// do returns the body of a 200. Its errors leave out the URL, which may hold a token.
func (c *Client) do(request *http.Request) ([]byte, error) {
	response, err := c.HTTP.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %.200s", response.Status, bytes.TrimSpace(body))
	}
	return body, err
}
