package identitymatch_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/capline/internal/service/identitymatch"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/apispec"
	"example.com/capline/internal/testing/must"
)

// everyReply returns the answer to each of the exchanges, and to a request in an outage.
func everyReply(p *provider) (replies []reply) {
	p.cap("id5:def", ads, "a")
	for body := range exchanges {
		replies = append(replies, p.ask(body))
	}
	p.store.down.Store(true)
	defer p.store.down.Store(false)
	return append(replies, p.ask(request("", "uid2:a")))
}

func TestRepliesAreThoseOfTheOpenAPIDocument(t *testing.T) {
	p, spec := start(t, identitymatch.Config{}), apispec.Load(t, "../../../schemas/openapi/match.yaml")
	for _, r := range append(everyReply(p), p.send("POST", "/identity", "{}"), p.send("GET", "/health", "")) {
		if err := spec.CheckResponse(r.http.Request.Method, r.http.Request.URL.Path, r.http, r.body); err != nil {
			t.Errorf("%d %s: %v", r.http.StatusCode, r.body, err)
		}
	}
}

// schemaFolder loads AdCP's schemas, whose ids are paths under /schemas.
type schemaFolder string

func (folder schemaFolder) Load(url string) (any, error) {
	_, name, _ := strings.Cut(url, "/schemas/")
	text, err := os.ReadFile(filepath.Join(string(folder), name))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

func TestRepliesValidateAgainstAdCPsSchemas(t *testing.T) {
	folder := os.Getenv("CAPLINE_TEST_ADCP_SCHEMAS")
	if folder == "" {
		t.Skip("CAPLINE_TEST_ADCP_SCHEMAS does not name static/schemas/source in a checkout of AdCP")
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(schemaFolder(folder))
	response := must.Get(compiler.Compile("adcp://source/schemas/trusted-match/provider-identity-match-response.json"))
	failure := must.Get(compiler.Compile("adcp://source/schemas/trusted-match/error.json"))
	for _, r := range everyReply(start(t, identitymatch.Config{})) {
		schema := response
		if r.Type == trustedmatch.ErrorType || r.http.StatusCode != http.StatusOK {
			schema = failure
		}
		if err := schema.Validate(must.Get(jsonschema.UnmarshalJSON(bytes.NewReader(r.body)))); err != nil {
			t.Errorf("%s: %v", r.body, err)
		}
	}
}
