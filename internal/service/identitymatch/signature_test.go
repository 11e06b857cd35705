package identitymatch_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/service/identitymatch"
)

func TestOnlyAConfiguredBearerTokenIsServed(t *testing.T) {
	p := start(t, identitymatch.Config{Token: "next", ExtraTokens: []string{"previous"}})
	for authorization, want := range map[string]string{"Bearer next": "200 [a b]", "Bearer previous": "200 [a b]", "Bearer other": "401", "Bearer ": "401", "": "401"} {
		r := p.send("POST", "/identity", request("", "uid2:a"), "Authorization", authorization, identitymatch.KeyIDHeader, "r1")
		if r.String() != want || want == "401" && r.http.Header.Get("WWW-Authenticate") == "" {
			t.Errorf("%q: got %v", authorization, r)
		}
	}
}

// The canonical forms are written out from the specification, so that they check the code from outside.
func TestRouterSignatureHoldsForExactlyWhatWasSigned(t *testing.T) {
	b64, private := base64.RawURLEncoding.EncodeToString, ed25519.NewKeyFromSeed(make([]byte, 32))
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	jwk := func(kid, more string) string {
		return fmt.Sprintf(`{"kid":%q,"kty":"OKP","crv":"Ed25519","x":%q%s}`, kid, b64(private.Public().(ed25519.PublicKey)), more)
	}
	now := time.Now()
	today := now.Unix() / 86400
	p := start(t, identitymatch.Config{ProviderURL: "https://buyer.example/tmp/", RouterKeys: writeFile(t, []byte(`{"keys":[`+strings.Join([]string{
		jwk("good", ""), jwk("revoked", `,"revoked_at":"`+now.Format(time.RFC3339)+`"`),
		jwk("ours", `,"seller_agent_urls":["ads.example"]`), jwk("theirs", `,"seller_agent_urls":["other.example"]`),
	}, ",")+"]}"))})

	body := `{"type":"identity_match_request","request_id":"r<1>","seller_agent_url":"https://Ads.example",
		"identities":[{"user_token":"z","uid_type":"uid2"},{"uid_type":"id5","user_token":"\u00e9","attestation":{"scheme":"s","proof":{"n":1.0}}},{"uid_type":"uid2","user_token":"z"}],
		"consent":{"tcf_consent":"CP","gdpr":true},"package_ids":["b","a"],
		"sealed_credentials":[{"payload":"2","audience_kid":"y"},{"audience_kid":"x","payload":"1"}]}`
	signed := fmt.Sprintf(`{"consent":{"gdpr":true,"tcf_consent":"CP"},"daily_epoch":DAY,"identities_hash":%q,"package_ids":["a","b"],`+
		`"provider_endpoint_url":"https://buyer.example/tmp","request_id":"r<1>","sealed_credentials_hash":%q,`+
		`"seller_agent_url":"https://Ads.example","type":"identity_match_request"}`,
		hash(`[{"attestation":{"proof":{"n":1},"scheme":"s"},"uid_type":"id5","user_token":"é"},{"uid_type":"uid2","user_token":"z"}]`),
		hash(`[{"audience_kid":"x","payload":"1"},{"audience_kid":"y","payload":"2"}]`))
	leastSigned := `{"consent":null,"daily_epoch":DAY,"identities_hash":"` + hash(`[{"uid_type":"uid2","user_token":"a"}]`) + `","package_ids":[],` +
		`"provider_endpoint_url":"https://buyer.example/tmp","request_id":"r1","sealed_credentials_hash":null,` +
		`"seller_agent_url":"https://ads.example/","type":"identity_match_request"}`
	change := func(text, old, replacement string) string { return strings.Replace(text, old, replacement, 1) }

	for name, c := range map[string]struct {
		body, signed, kid string
		day               int64
		want              string
	}{
		"today":               {body, signed, "good", today, "200 [b a]"},
		"yesterday":           {body, signed, "good", today - 1, "200 [b a]"},
		"least request":       {request("", "uid2:a"), leastSigned, "good", today, "200 [a b]"},
		"its own seller":      {body, signed, "ours", today, "200 [b a]"},
		"before revocation":   {body, signed, "revoked", today - 1, "200 [b a]"},
		"revoked":             {body, signed, "revoked", today, "401"},
		"another's seller":    {body, signed, "theirs", today, "401"},
		"unknown key":         {body, signed, "unknown", today, "401"},
		"two days ago":        {body, signed, "good", today - 2, "401"},
		"another provider":    {body, change(signed, "buyer", "rival"), "good", today, "401"},
		"changed seller":      {change(body, "Ads", "other"), signed, "good", today, "401"},
		"changed identity":    {change(body, `"z"`, `"y"`), signed, "good", today, "401"},
		"changed attestation": {change(body, "1.0", "2"), signed, "good", today, "401"},
		"changed consent":     {change(body, "true", "false"), signed, "good", today, "401"},
		"changed packages":    {change(body, `"b",`, ""), signed, "good", today, "401"},
		"changed credential":  {change(body, `"2"`, `"3"`), signed, "good", today, "401"},
	} {
		signature := b64(ed25519.Sign(private, []byte(hash(change(c.signed, "DAY", fmt.Sprint(c.day))))))
		if r := p.send("POST", "/identity", c.body, identitymatch.KeyIDHeader, c.kid, identitymatch.SignatureHeader, signature); r.String() != c.want {
			t.Errorf("%s: got %v, want %s", name, r, c.want)
		}
	}
}
