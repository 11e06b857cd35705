// Package admin serves the management API, which schemas/openapi/admin.yaml
// describes. Package api has the bodies of requests and responses, and
// package adminclient is the client.
//
// The server keeps no state of its own. Each request starts by catching up with
// the policy-changes topic, so any instance sees every acknowledged change.
package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/policyreeval/console"
	"example.com/capline/internal/service/policyreeval/sweeps"
	"example.com/capline/internal/service/policyreeval/traffic"
	"example.com/capline/internal/service/settings"
	"example.com/capline/internal/support/bearer"
	"example.com/capline/internal/support/httpserve"
	"example.com/capline/internal/support/reload"
	"example.com/capline/internal/support/secret"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Config holds the API's own settings.
type Config struct {
	Token       string         `name:"admin-token" help:"Bearer token of the management API. Required."`
	ExtraTokens []string       `name:"extra-admin-tokens" help:"Other tokens that are accepted too, comma-separated. For rotation."`
	TokenFile   string         `name:"admin-tokens-file" placeholder:"FILE" help:"YAML file of named tokens, each with a role and optionally label prefixes. It is read again when it changes."`
	Pixel       PixelConfig    `embed:""`
	Traffic     traffic.Config `embed:""`
	// Reading a user costs Valkey about 3 µs, so the default takes a seventh of its core.
	ReportRate int `name:"report-rate" default:"50000" help:"Most users a second that a report or an exact preview reads, so that live traffic keeps its latency. 0 is no limit."`
}

// Validate names a setting that is wrong.
func (c Config) Validate() error {
	if len(bearer.New(c.Token)) == 0 {
		return errors.New("CAPLINE_ADMIN_TOKEN is not set: give it a long random value, such as the output of `openssl rand -hex 32`")
	}
	if c.ReportRate < 0 {
		return errors.New("CAPLINE_REPORT_RATE must be 0 or more")
	}
	return cmp.Or(secret.Check("CAPLINE_ADMIN_TOKEN", c.Token), secret.Check("CAPLINE_EXTRA_ADMIN_TOKENS", c.ExtraTokens...),
		settings.Signatures(c.Pixel.Signatures).CheckLengths(), c.Traffic.Validate())
}

// Dependencies are what the API works on. The caller opens and closes them.
type Dependencies struct {
	// Listener is needed only by Run.
	Listener  net.Listener
	Catalog   *kafka.Catalog
	Traffic   *traffic.Monitor
	Sweeps    *sweeps.Service
	Insight   *insight.Reader
	Tallies   tally.Reader
	Retention func() policy.Retention
}

// Server is the management API.
type Server struct {
	deps        Dependencies
	adminTokens bearer.Tokens
	tokenFile   *reload.File[namedTokens] // nil without one
	resolver    identity.Resolver
	pixels      pixelTools
	log         *zap.Logger
	requests    *prometheus.CounterVec

	mux *http.ServeMux
	// methods lists those that each path takes.
	methods map[string][]string
	// applying admits one whole catalog at a time, which bounds their memory.
	applying *semaphore.Weighted
}

// New returns a server that is ready to Run. metrics may be nil.
func New(config Config, deps Dependencies, log *zap.Logger, metrics prometheus.Registerer) (*Server, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	pixels, err := newPixelTools(config.Pixel)
	if err != nil {
		return nil, err
	}
	s := &Server{
		resolver: config.Pixel.Reader.Identity.Resolver(), pixels: pixels,
		deps: deps, adminTokens: bearer.New(append([]string{config.Token}, config.ExtraTokens...)...), log: log,
		requests: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "capline_admin_requests_total", Help: "Requests to the management API, by route and status.",
		}, []string{"route", "code"}),
		mux: http.NewServeMux(), methods: map[string][]string{}, applying: semaphore.NewWeighted(1),
	}
	if config.TokenFile != "" {
		if s.tokenFile, err = reload.Open(config.TokenFile, parseTokens); err != nil {
			return nil, fmt.Errorf("CAPLINE_ADMIN_TOKENS_FILE: %w", err)
		}
	}
	s.mount("/v1/", func(*request) error {
		return &api.Error{Status: http.StatusNotFound, Problem: api.Problem{Message: "the management API has no such path: docs/api.md lists them"}}
	})
	s.mux.Handle("/", console.Handler())
	s.meRoute()
	s.policyRoutes()
	s.packageRoutes()
	s.catalogRoutes()
	s.historyRoutes()
	s.sweepRoutes()
	s.pixelRoutes()
	s.trafficRoute()
	s.eraseRoute()
	s.blockRoutes()
	s.inspectRoute()
	s.previewRoutes()
	s.reportRoute()
	s.talliesRoute()
	return s, nil
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Ready implements app.Service. The catalog was read before New.
func (s *Server) Ready() error { return nil }

// Run serves until ctx ends, and then lets the requests in progress finish.
func (s *Server) Run(ctx context.Context) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if s.tokenFile != nil {
		watching.Go(func() { s.tokenFile.Watch(ctx, s.log) })
	}
	server := &http.Server{
		Handler: s, ErrorLog: zap.NewStdLog(s.log),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
	}
	return httpserve.Until(ctx, server, s.deps.Listener)
}
