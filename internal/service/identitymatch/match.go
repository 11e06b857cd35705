// Package identitymatch is an Identity Match provider for AdCP's Trusted Match. It
// answers which packages a user is eligible for, from the catalog, cap state and, for
// some policies, the exposure logs. It seals the user's identities into a TMPX token. Audiences are not its job.
package identitymatch

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"example.com/capline/internal/engine/offer"
	"example.com/capline/internal/support/bearer"
	"example.com/capline/internal/support/httpserve"
	"example.com/capline/internal/support/reload"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/tmpx"
)

// Catalog gives the present policies and packages. A *kafka.Catalog is one.
type Catalog interface {
	Snapshot() *catalog.Snapshot
}

// Service is a running identity-match.
type Service struct {
	// Vouches, if set before Run, reports whether cap state lacks nothing. It must not wait.
	Vouches func() bool

	config   Config
	listener net.Listener
	catalog  Catalog
	caps     *capstate.State
	keys     *tmpx.Keyring
	tokens   bearer.Tokens
	routers  *reload.File[routerKeys] // nil when signatures are not accepted

	candidates candidates
	logs       LogSource
	offerer    *offer.Offerer

	log *zap.Logger
	// These keep an outage from being logged once for each request.
	outages, withholdings rate.Sometimes
	requests              *prometheus.CounterVec
	unusable              *prometheus.CounterVec
	uncounted             prometheus.Counter
	duration              prometheus.Observer
}

// New checks the settings and reads the keys. Run serves on ln, and closes it.
func New(config Config, ln net.Listener, catalog Catalog, caps *capstate.State, counting Counting, log *zap.Logger, metrics prometheus.Registerer) (*Service, error) {
	if err := config.normalize(); err != nil {
		return nil, err
	}
	keys, err := tmpx.LoadPublicKeyring(config.Keys)
	if err != nil {
		return nil, err
	}
	s := &Service{
		config: config, listener: ln, catalog: catalog, caps: caps, keys: keys,
		tokens: bearer.New(append([]string{config.Token}, config.ExtraTokens...)...),
		log:    log, outages: rate.Sometimes{Interval: 10 * time.Second}, withholdings: rate.Sometimes{Interval: time.Minute},
		logs: counting.Logs, offerer: offer.New(offer.Config{Hold: config.Hold}, counting.Logs.Logs(), counting.Holds),
		uncounted: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "capline_match_uncounted_answers_total",
			Help: "Answers that withheld packages under per or strict, because logs or holds could not be used.",
		}),
		requests: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "capline_match_requests_total", Help: "Requests by result: ok, invalid_request, unauthorized, malformed or unavailable.",
		}, []string{"result"}),
		unusable: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "capline_match_unusable_identities_total",
			Help: "Identities in requests for which no impression will count, by reason: placeholder, encrypted, blocked, unsupported or no_room.",
		}, []string{"seller", "type", "reason"}),
		duration: promauto.With(metrics).NewHistogram(prometheus.HistogramOpts{
			Name: "capline_match_request_seconds", Help: "Time to answer a request.", Buckets: prometheus.ExponentialBuckets(0.0002, 2, 13),
		}),
	}
	for _, r := range []result{answered, invalid, unauthorized, malformed, unavailable} {
		s.requests.WithLabelValues(string(r))
	}
	if config.RouterKeys != "" {
		if s.routers, err = reload.Open(config.RouterKeys, parseRouterKeys); err != nil {
			return nil, fmt.Errorf("CAPLINE_ROUTER_KEYS: %w", err)
		}
	}
	return s, nil
}

// Ready is always nil: New has all that it needs, and an outage of cap state is
// the same for every instance.
func (s *Service) Ready() error { return nil }

// Run serves HTTP/1.1 and cleartext HTTP/2 until ctx ends, and then answers the requests that it has begun.
func (s *Service) Run(ctx context.Context) error {
	const patience = 10 * time.Second
	server := &http.Server{
		Handler: s.Handler(), Protocols: new(http.Protocols), ErrorLog: zap.NewStdLog(s.log),
		ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: 10 * time.Minute, MaxHeaderBytes: 32 << 10,
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go s.keys.Watch(ctx, s.log)
	if s.routers != nil {
		go s.routers.Watch(ctx, s.log)
	}
	s.log.Info("serving Identity Match", zap.Stringer("address", s.listener.Addr()))
	return httpserve.Until(ctx, server, s.listener)
}
