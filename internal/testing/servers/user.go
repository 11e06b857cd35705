package servers

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/seller"
)

// API is a JSON API behind a bearer token.
type API struct {
	Client     *http.Client
	URL, Token string
}

// Call sends body, if it is not nil, and decodes the answer into reply, if that is not nil.
// Any status but 2xx is an error.
func (a API) Call(method, path string, body, reply any) error {
	var sent bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&sent).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, a.URL+path, &sent)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+a.Token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := a.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(text, reply)
}

// Object is a JSON object to send.
type Object map[string]any

// CapUser takes a new user through the public interfaces: it registers a package with a
// cap of two, sends two pixels with the token that identity-match sealed, and waits until
// the user is no longer eligible. It then raises the cap, and waits for the sweep to free them.
func (p *Pipeline) CapUser(t T) {
	t.Helper()
	client := &http.Client{Timeout: 30 * time.Second}
	admin := API{client, p.PolicyReeval.URL, p.Settings["CAPLINE_ADMIN_TOKEN"]}
	match := API{client, p.IdentityMatch.URL, p.Settings["CAPLINE_MATCH_TOKEN"]}
	sellerURL, err := seller.Parse("https://seller.example")
	check(t, err)
	id := rand.Text()
	label := "campaign:" + id

	setMaximum := func(maximum int) {
		t.Helper()
		check(t, admin.Call(http.MethodPut, "/v1/policies/"+label, Object{"window": Object{"interval": 7, "unit": "days"}, "max_impression_count": maximum}, nil))
	}
	var token strings.Builder
	eligible := func(want bool) func() error {
		return func() error {
			var reply struct {
				Eligible []string                 `json:"eligible_package_ids"`
				Chunks   []struct{ Value string } `json:"tmpx_chunks"`
			}
			err := match.Call(http.MethodPost, "/identity", Object{
				"type": "identity_match_request", "request_id": id, "seller_agent_url": sellerURL, "package_ids": []string{id},
				"identities": []Object{{"uid_type": "rampid", "user_token": id}},
			}, &reply)
			if err == nil && (len(reply.Eligible) > 0) != want {
				err = fmt.Errorf("the eligible packages are %v", reply.Eligible)
			}
			token.Reset()
			for _, chunk := range reply.Chunks {
				token.WriteString(chunk.Value)
			}
			return err
		}
	}

	setMaximum(2)
	check(t, admin.Call(http.MethodPut, "/v1/packages", Object{"seller_agent_url": sellerURL, "package_id": id, "fcap_keys": []string{label}}, nil))
	Await(t, "a new user to be eligible", eligible(true))
	signature := pixel.Signatures{Secret: p.Settings["CAPLINE_PIXEL_SECRET"]}.Sign(catalog.Ref{Seller: sellerURL, ID: catalog.PackageID(id)})
	query := url.Values{"seller": {string(sellerURL)}, "pkg": {id}, "tmpx": {token.String()}, "sig": {signature}}
	for range 2 {
		check(t, Probe(client, p.Ingest.URL+"/imp?"+query.Encode()))
	}
	Await(t, "two impressions to cap the user", eligible(false))
	setMaximum(3)
	Await(t, "a higher maximum to free the user", eligible(true))
}
