// Package ingest takes pixels, over HTTP and from the pixels topic, and
// publishes their exposures. It follows the catalog for packages' play windows. It keeps no
// state and never touches Valkey, so any number of instances can run.
package ingest

import (
	"context"
	"errors"
	"net"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/stream"
	"example.com/capline/pkg/tmpx"
)

// DefaultMaxConnections bounds memory: a connection holds 60 kB, and at most
// 250 kB while it sends the largest request that is allowed.
const DefaultMaxConnections = 4096

// Config is ingest's settings.
type Config struct {
	Keys           string              `name:"tmpx-keys" placeholder:"FILE" help:"JWK Set of the private TMPX keys. It is read again when it changes."`
	Signatures     settings.Signatures `embed:""`
	Pixel          settings.Tokens     `embed:""`
	MaxConnections int                 `name:"max-connections" default:"4096" help:"Most open connections. Beyond it, one that has long been idle or slow makes room."`
}

// Service is a running ingest.
type Service struct {
	listener *listener
	kafka    *kafka.Cluster
	keys     *tmpx.Keyring
	opener   opener
	metrics  *metrics
	log      *zap.Logger
}

// New checks the settings and reads the keys. Run serves on ln, and closes it.
func New(config Config, ln net.Listener, cluster *kafka.Cluster, log *zap.Logger, metrics prometheus.Registerer) (*Service, error) {
	switch {
	case config.MaxConnections < 0:
		return nil, errors.New("CAPLINE_MAX_CONNECTIONS must not be negative")
	case config.MaxConnections == 0:
		config.MaxConnections = DefaultMaxConnections
	}
	keys, err := tmpx.LoadKeyring(config.Keys)
	if err != nil {
		return nil, err
	}
	reader, err := pixel.NewReader(config.Pixel.Config(), pixel.Signatures(config.Signatures), keys)
	if err != nil {
		return nil, err
	}
	outline := cluster.Outline()
	return &Service{newListener(ln, config.MaxConnections, metrics), cluster, keys, opener{reader, outline}, newMetrics(metrics, outline), log}, nil
}

// Ready is always nil. Pixels over HTTP need no consumer group, and while Kafka
// is away a 503 tells senders more than a missing endpoint would.
func (s *Service) Ready() error { return nil }

// Run serves until ctx ends, and then answers the requests that it has begun.
func (s *Service) Run(ctx context.Context) error {
	defer s.listener.Close()
	switch err := s.kafka.CheckTopics(ctx, stream.Exposures); {
	case ctx.Err() != nil:
		return nil // Being stopped while starting is no failure.
	case err != nil:
		return err
	}
	writer, err := newWriter(s.kafka)
	if err != nil {
		return err
	}
	defer writer.close()
	publisher, err := s.kafka.Publisher(kafka.Ingest + "-pixels")
	if err != nil {
		return err
	}
	defer publisher.Close()

	server := &server{opener: s.opener, writer: writer, metrics: s.metrics.forSource("http"), log: s.log}
	topic := &topicReader{opener: s.opener, publisher: publisher, metrics: s.metrics.forSource("topic")}
	consumer := s.kafka.Consumer(kafka.ConsumerConfig{
		Topic: stream.Pixels, Program: kafka.Ingest, Handle: topic.handle, Reasons: pixel.Reasons(), MaxBatch: topicBatch,
	})

	s.log.Info("serving pixels", zap.Stringer("address", s.listener.Addr()))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.serve(ctx, s.listener) })
	group.Go(func() error { return consumer.Run(ctx) })
	group.Go(func() error { return s.opener.outline.Follow(ctx) })
	s.keys.Watch(ctx, s.log)
	return group.Wait()
}
