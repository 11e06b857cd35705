package identitymatch_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/service/identitymatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/tmpx"
)

var (
	worldID  = "world_id_nullifier:" + strings.Repeat("ab", 48)
	zeroMAID = "maid:00000000-0000-0000-0000-000000000000"
)

// exchanges are requests, with what they get when id5:def is capped on the package a.
var exchanges = map[string]string{
	request("", "rampid:abc"):                                           "200 [a b]",
	request("", "rampid:abc", "id5:def"):                                "200 [b]",
	request(`,"package_ids":["b","c","paused","a","b"]`, "rampid:abc"):  "200 [b a]",
	request(`,"package_ids":["a"]`, "id5:def"):                          "200 []",
	request(`,"package_ids":[]`, "rampid:abc"):                          "200 []",
	request(`,"country":"US","later":{}`, "other:x", zeroMAID, worldID): "200 [a b]",
	request("", "rampid_derived:a", "uid2:b", "euid:c", "id5:def"):      "200 [b]",
	request(`,"seller_agent_url":"other.example"`, "id5:def"):           "200 [a c]",
	request(`,"seller_agent_url":"unknown.example"`, "id5:def"):         "200 []",
	request(`,"consent":{"gdpr":true,"tcf_consent":"CP"}`, "uid2:a"):    "200 [a b]",
	request(`,"consent":{"gdpr":true}`, "uid2:a"):                       "200 invalid_request",
	request(`,"consent":"yes"`, "uid2:a"):                               "200 invalid_request",
	request(`,"seller_agent_url":""`, "uid2:a"):                         "200 invalid_request",
	request(`,"request_id":""`, "uid2:a"):                               "200 invalid_request",
	request("", ":a"):                                                   "200 invalid_request",
	request(""):                                                         "200 invalid_request",
	request(`,"type":"context_match_request"`, "uid2:a"):                "400 invalid_request",
	request(`,"package_ids":"a"`, "uid2:a"):                             "400 invalid_request",
	strings.Repeat("[", 100000):                                         "400 invalid_request",
	request("", "uid2:"+strings.Repeat("a", 1<<20)):                     "413 invalid_request",
}

func TestEachRequestGetsItsAnswerOverBothProtocols(t *testing.T) {
	for major, enable := range map[int]func(*http.Protocols, bool){1: (*http.Protocols).SetHTTP1, 2: (*http.Protocols).SetUnencryptedHTTP2} {
		p, protocols := start(t, identitymatch.Config{}), new(http.Protocols)
		enable(protocols, true)
		p.client.Transport = &http.Transport{Protocols: protocols}
		p.cap("id5:def", ads, "a")
		for body, want := range exchanges {
			if r := p.ask(body); r.String() != want || r.http.ProtoMajor != major {
				t.Errorf("%.250s\n\tgot %v over %s, want %s", body, r, r.http.Proto, want)
			}
		}
	}
}

func TestRepeatedRequestSeesANewCapInOneRead(t *testing.T) {
	p, body := start(t, identitymatch.Config{}), request("", "rampid:abc", "id5:def", "uid2:ghi")
	before := p.ask(body)
	p.cap("uid2:ghi", ads, "b")
	if after := p.ask(body); before.String() != "200 [a b]" || after.String() != "200 [a]" || p.store.reads.Load() != 2 {
		t.Errorf("got %v, then %v, in %d reads", before, after, p.store.reads.Load())
	}
}

func TestPausingAPackageHoldsForTheNextRequest(t *testing.T) {
	p, body := start(t, identitymatch.Config{}), request("", "rampid:abc")
	before := p.ask(body)
	p.register(ads, policy.Paused, "a")
	if after := p.ask(body); before.String() != "200 [a b]" || after.String() != "200 [b]" {
		t.Errorf("got %v, then %v", before, after)
	}
}

func TestOutageOfCapStateIsAnErrorAndNeverEligible(t *testing.T) {
	p := start(t, identitymatch.Config{})
	if r := p.send("GET", "/health", ""); r.http.StatusCode != http.StatusOK || r.Status != "ok" {
		t.Errorf("health: %s", r.body)
	}
	p.store.down.Store(true)
	if r := p.ask(request("", "rampid:abc")); r.String() != "503 provider_unavailable" || r.RequestID != "r1" || r.Chunks != nil {
		t.Errorf("got %s", r.body)
	}
	if r := p.send("GET", "/health", ""); r.http.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("health: %s", r.body)
	}
}

func TestTokenHoldsTheUsableIdentitiesThatFitInOrderOfPriority(t *testing.T) {
	asked := request("", "id5:a", worldID, "maid:b", zeroMAID, "rampid_derived:c", "other:x", "uid2:d", "id5:a", "pairid:")
	for _, c := range []struct {
		config identitymatch.Config
		slots  string
		want   []string
	}{
		{identitymatch.Config{}, "tmpx tmpx2 ", []string{"uid2:d", "rampid_derived:c", "maid:b", "id5:a"}},
		{identitymatch.Config{Slots: []string{"only"}}, "only ", []string{"uid2:d", "rampid_derived:c", "maid:b"}},
		{identitymatch.Config{Slots: []string{"only"}, Priority: []identity.Type{identity.ID5, identity.MAID}}, "only ", []string{"id5:a", "maid:b", "uid2:d"}},
	} {
		r := start(t, c.config).ask(asked)
		var slots string
		for _, chunk := range r.Chunks {
			slots += chunk.Slot + " "
		}
		var want []identity.Token
		for _, text := range c.want {
			want = append(want, must.Get(identity.ParseToken(text)))
		}
		if got := r.opened().Identities; slots != c.slots || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: the slots %s hold %v", c.config, slots, got)
		}
	}
	if r := start(t, identitymatch.Config{}).ask(request("", worldID)); r.Chunks != nil {
		t.Errorf("an asserted World ID was sealed: %s", r.body)
	}
}

func TestSettingsShapeTheAnswer(t *testing.T) {
	p := start(t, identitymatch.Config{Country: "DE", ServeWindow: 5 * time.Minute, KeyDelay: time.Minute})
	if r := p.ask(request("", "uid2:a")); r.String() != "200 invalid_request" || !strings.Contains(r.Message, "consent") {
		t.Errorf("in Germany without consent: %s", r.body)
	}
	body := request(`,"consent":{"gdpr":false}`, "uid2:a")
	r := p.ask(body)
	if r.ServeWindow != 300 || r.opened().Country != "DE" || !strings.HasPrefix(r.Chunks[0].Value, "old.") || r.opened().Nonce == p.ask(body).opened().Nonce {
		t.Errorf("got %s", r.body)
	}
	if r := start(t, identitymatch.Config{}).ask(body); r.ServeWindow != 60 || !strings.HasPrefix(r.Chunks[0].Value, "new.") {
		t.Errorf("without settings: %s", r.body)
	}
}

func TestWrongSettingIsNamed(t *testing.T) {
	for name, config := range map[string]identitymatch.Config{
		"CAPLINE_MATCH_TOKEN":   {Token: "\n"},
		"CAPLINE_PROVIDER_URL":  {RouterKeys: "routers.json"},
		"CAPLINE_SERVE_WINDOW":  {Token: "t", ServeWindow: time.Hour},
		"CAPLINE_HOLD":          {Token: "t", Hold: time.Second},
		"CAPLINE_TMPX_SLOTS":    {Token: "t", Slots: []string{"a", "a"}},
		"CAPLINE_TOKEN_COUNTRY": {Token: "t", Country: "USA"},
		"CAPLINE_TMPX_KEYS":     {Token: "t"},
	} {
		if _, err := identitymatch.New(config, nil, nil, nil, identitymatch.Counting{}, zap.NewNop(), nil); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want %s", err, name)
		}
	}
}

// The handler is called directly, on the in-memory store, for a user who is capped on a tenth of the packages.
func BenchmarkMatch(b *testing.B) {
	identities := []string{"rampid:abc", "id5:def", "uid2:ghi"}
	b.Run("seal alone", func(b *testing.B) {
		plain := tmpx.NewPlaintext(time.Now(), "US")
		for _, text := range identities {
			plain.Identities = append(plain.Identities, must.Get(identity.ParseToken(text)))
		}
		for b.Loop() {
			must.Get(keys.Key("new").Seal(plain))
		}
	})
	for _, count := range []int{10, 1000, 10000} {
		p := start(b, identitymatch.Config{})
		var quoted []string
		for i := range count {
			id := catalog.PackageID(fmt.Sprint("pkg-", i))
			if p.register(ads, policy.Active, id); i%10 == 0 {
				p.cap(identities[0], ads, id)
			}
			quoted = append(quoted, `"`+string(id)+`"`)
		}
		for _, c := range [][2]string{{"all", ""}, {"listed", `,"package_ids":[` + strings.Join(quoted, ",") + "]"}} {
			b.Run(fmt.Sprint(count, " ", c[0]), func(b *testing.B) {
				handler, body := p.service.Handler(), request(c[1], identities...)
				b.ReportAllocs()
				for b.Loop() {
					r, w := must.Get(http.NewRequest(http.MethodPost, "/identity", strings.NewReader(body))), httptest.NewRecorder()
					r.Header.Set("Authorization", bearer)
					if handler.ServeHTTP(w, r); w.Code != http.StatusOK {
						b.Fatal(w.Body)
					}
				}
			})
		}
	}
}
