package identitymatch_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"example.com/capline/internal/service/identitymatch"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tmpx"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	ads, other seller.URL = "https://ads.example/", "https://other.example/"
	bearer                = "Bearer the token of these tests"
)

var keys = must.Get(tmpx.NewKeySet(must.Get(tmpx.GenerateKey("old", time.Now().Add(-time.Hour))), must.Get(tmpx.GenerateKey("new", time.Now()))))

// flakyStore counts its round trips, and fails them when it is down, and its writes when it is full.
type flakyStore struct {
	*store.Memory
	down, full atomic.Bool
	reads      atomic.Int64
}

func (s *flakyStore) Expiries(ctx context.Context, lookups []store.Lookup) ([][]int64, error) {
	if s.reads.Add(1); s.down.Load() {
		return nil, errors.New("the store is down")
	}
	return s.Memory.Expiries(ctx, lookups)
}

// provider is a running identity-match. Its seller ads has the packages a, b
// and a paused one; the seller other has a and c.
type provider struct {
	t        testing.TB
	url      string
	service  *identitymatch.Service
	client   *http.Client
	store    *flakyStore
	logs     *flakyLogs
	metrics  *prometheus.Registry
	snapshot atomic.Pointer[catalog.Snapshot]
}

func (p *provider) Snapshot() *catalog.Snapshot {
	return cmp.Or(p.snapshot.Load(), &catalog.Snapshot{})
}

func (p *provider) register(url seller.URL, status policy.Status, ids ...catalog.PackageID) {
	for _, id := range ids {
		p.snapshot.Store(p.Snapshot().Apply(catalog.Change{Kind: catalog.PutPackage, At: 1, Package: catalog.Package{
			Ref: catalog.Ref{Seller: url, ID: id}, Labels: []policy.Label{"campaign:1"}, Status: status,
		}}))
	}
}

func writeFile(t testing.TB, text []byte) string {
	path := filepath.Join(t.TempDir(), "keys.json")
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func start(t testing.TB, config identitymatch.Config) *provider {
	p := &provider{t: t, metrics: prometheus.NewRegistry(), client: &http.Client{Transport: &http.Transport{}}, store: &flakyStore{Memory: store.NewMemory(time.Now)}}
	p.logs = &flakyLogs{Memory: store.NewMemory(time.Now)}
	p.register(ads, policy.Active, "a", "b")
	p.register(ads, policy.Paused, "paused")
	p.register(other, policy.Active, "a", "c")

	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	config.Token, config.Keys = cmp.Or(config.Token, bearer[len("Bearer "):]), writeFile(t, must.Get(json.Marshal(keys.ForIdentityAgent())))
	p.url, p.service = "http://"+listener.Addr().String(), must.Get(identitymatch.New(config, listener, p, capstate.New(p.store), identitymatch.Counting{Logs: p.logs, Holds: p.store}, zap.NewNop(), p.metrics))
	done := make(chan error)
	go func() { done <- p.service.Run(t.Context()) }()
	t.Cleanup(func() {
		p.client.CloseIdleConnections()
		check(t, <-done)
	})
	return p
}

func (p *provider) cap(text string, url seller.URL, id catalog.PackageID) {
	key := identity.NewResolver().Keys(must.Get(identity.ParseToken(text)))[0]
	check(p.t, capstate.New(p.store).RecordCap(p.t.Context(), key, []catalog.Ref{{Seller: url, ID: id}}, time.Now().Add(time.Hour)))
}

// request makes a body from more fields, each with a comma before it, and identities as type:token.
func request(fields string, identities ...string) string {
	list := []trustedmatch.Identity{}
	for _, id := range identities {
		name, token, _ := strings.Cut(id, ":")
		list = append(list, trustedmatch.Identity{Type: name, Token: token})
	}
	return fmt.Sprintf(`{"type":"identity_match_request","request_id":"r1","seller_agent_url":"HTTPS://Ads.example:443","identities":%s%s}`,
		must.Get(json.Marshal(list)), fields)
}

type reply struct {
	http *http.Response
	body []byte
	trustedmatch.Response
	Code    trustedmatch.Code
	Message string
}

// String gives the status, and the error's code or the eligible packages.
func (r reply) String() string {
	if r.Type == trustedmatch.ResponseType {
		return fmt.Sprint(r.http.StatusCode, " ", r.Eligible)
	}
	return strings.TrimSpace(fmt.Sprint(r.http.StatusCode, " ", r.Code))
}

func (r reply) opened() tmpx.Plaintext {
	var token string
	for _, chunk := range r.Chunks {
		token += chunk.Value
	}
	return must.Get(keys.Open(token))
}

func (p *provider) ask(body string) reply {
	return p.send("POST", "/identity", body, "Authorization", bearer)
}

func (p *provider) send(method, path, body string, headers ...string) (r reply) {
	request := must.Get(http.NewRequest(method, p.url+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := p.client.Do(request)
	check(p.t, err)
	defer response.Body.Close()
	r.http, r.body = response, must.Get(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusUnauthorized {
		check(p.t, json.Unmarshal(r.body, &r))
	}
	return r
}
