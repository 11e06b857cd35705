// Package dev runs all of Capline in one process, on loopback, with nothing else installed.
package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/internal/ops/visitor"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/service/capfireworker"
	"example.com/capline/internal/service/exposureworker"
	"example.com/capline/internal/service/identitymatch"
	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/service/policyreeval"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/store"
)

// Ports are where a stack listens, on 127.0.0.1. Zero takes a free one.
type Ports struct {
	Pixel uint16 `name:"pixel-port" default:"8080" help:"Port of the pixel. 0 takes a free one."`
	Admin uint16 `name:"admin-port" default:"8081" help:"Port of the management API and the console. 0 takes a free one."`
	Match uint16 `name:"match-port" default:"8082" help:"Port of Identity Match. 0 takes a free one."`
	Ops   uint16 `name:"ops-port" default:"9090" help:"Port of /healthz, /readyz and /metrics. 0 takes a free one."`
	Kafka uint16 `name:"kafka-port" default:"19092" help:"Port of the built-in Kafka broker. 0 takes a free one."`
}

// Options say how to start a stack.
type Options struct {
	Folder Folder
	Ports  Ports
	// Lookup gives the user's settings, by variable. It may be nil.
	Lookup func(variable string) string
	Log    *zap.Logger
}

// Stack is a running Capline.
type Stack struct {
	*backends.Backends
	// Settings are the addresses and secrets of the stack.
	Settings Settings
	OpsURL   string
	// InMemory says that the logs are in this process, and not in a Valkey.
	InMemory bool

	voucher   *deployment.Voucher
	logsWatch *identitymatch.LogsWatch
	given     func(variable string) string
	closers   []func()
	stop      context.CancelFunc
	// done is closed when the services have stopped, and err is then why.
	done chan struct{}
	err  error
}

// Start returns a stack that is ready. It runs until Close.
func Start(ctx context.Context, options Options) (*Stack, error) {
	s := &Stack{Settings: Settings{}, given: options.Lookup}
	if s.given == nil {
		s.given = func(string) string { return "" }
	}
	if err := s.start(ctx, options); err != nil {
		return nil, cmp.Or(s.Close(), err)
	}
	return s, nil
}

func (s *Stack) lookup(variable string) string {
	return cmp.Or(s.Settings[variable], s.given(variable))
}

func (s *Stack) start(ctx context.Context, options Options) error {
	lock, err := options.Folder.lock()
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = lock.Close() }) // The lock ends with the process anyway.
	kept, err := options.Folder.read()
	if err != nil {
		return err
	}
	for _, name := range []string{KafkaBrokers, TopicPrefix, ValkeyURL, CapValkeyURL, TMPXKeys, PixelSecret, AdminToken, MatchToken} {
		s.Settings[name] = s.given(name)
	}
	if err := options.Folder.completeSecrets(kept, s.Settings); err != nil {
		return err
	}
	if s.Settings[TMPXKeys], err = filepath.Abs(s.Settings[TMPXKeys]); err != nil {
		return err
	}

	ops, err := s.listen(ctx, "CAPLINE_OPS_PORT", options.Ports.Ops)
	if err != nil {
		return err
	}
	rt := app.NewRuntime(options.Log, ops)
	s.OpsURL, s.closers = "http://"+ops.Addr().String(), append(s.closers, rt.Close)
	if err := s.openBackends(ctx, options, rt); err != nil {
		return err
	}
	services, err := s.services(ctx, options.Ports, rt.Metrics)
	if err != nil {
		return err
	}
	if err := s.Deployment.Join(ctx); err != nil {
		return err
	}
	if s.voucher, err = deployment.NewVoucher(ctx, s.Kafka, s.CapStore, s.Deployment.Given().Layout, s.Log, s.Metrics); err != nil {
		return err
	}
	if err := options.Folder.write(kept, s.Settings); err != nil {
		return err
	}
	return s.serve(ctx, rt, append(services, s.voucher, s.Deployment.Watch(s.Metrics)))
}

func (s *Stack) listen(ctx context.Context, setting string, port uint16) (net.Listener, error) {
	listener, err := app.Listen(ctx, setting, fmt.Sprintf("127.0.0.1:%d", port))
	if err == nil {
		s.closers = append(s.closers, func() { _ = listener.Close() }) // Its server has usually closed it.
	}
	return listener, err
}

func (s *Stack) openBackends(ctx context.Context, options Options, rt *app.Runtime) error {
	if s.Settings[KafkaBrokers] == "" {
		listener, err := s.listen(ctx, "CAPLINE_KAFKA_PORT", options.Ports.Kafka)
		if err != nil {
			return err
		}
		broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.DataDir(options.Folder.path("kafka")),
			kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }))
		if err != nil {
			return fmt.Errorf("starting the built-in broker in %s: %w", options.Folder, err)
		}
		s.Settings[KafkaBrokers], s.closers = strings.Join(broker.ListenAddrs(), ","), append(s.closers, broker.Close)
	}
	pipeline, err := app.Fill[backends.Pipeline](s.lookup)
	if err != nil {
		return err
	}
	if err := createTopics(ctx, pipeline, rt.Log); err != nil {
		return err
	}
	memory := store.NewMemory(time.Now)
	if s.Backends, err = pipeline.OpenWith(ctx, memory, rt.Log, rt.Metrics); err != nil {
		return err
	}
	s.closers = append(s.closers, s.Backends.Close)
	s.InMemory = s.LogStore == memory
	return nil
}

func createTopics(ctx context.Context, pipeline backends.Pipeline, log *zap.Logger) error {
	cluster, err := kafka.Connect(ctx, pipeline.Kafka.Config(), log, nil)
	if err != nil {
		return err
	}
	defer cluster.Close()
	_, err = cluster.CreateTopics(ctx, kafka.Layout{Partitions: 4}, pipeline.History.Retention)
	return err
}

func (s *Stack) services(ctx context.Context, ports Ports, metrics prometheus.Gatherer) ([]app.Service, error) {
	listeners := map[string]net.Listener{}
	for url, port := range map[string]uint16{PixelURL: ports.Pixel, AdminURL: ports.Admin, MatchURL: ports.Match} {
		listener, err := s.listen(ctx, strings.Replace(url, "_URL", "_PORT", 1), port)
		if err != nil {
			return nil, err
		}
		listeners[url], s.Settings[url] = listener, "http://"+listener.Addr().String()
	}

	ingestConfig, ingestErr := app.Fill[ingest.Config](s.lookup)
	matchConfig, matchErr := app.Fill[identitymatch.Config](s.lookup)
	reeval, reevalErr := app.Fill[policyreeval.Program](s.lookup)
	if err := cmp.Or(ingestErr, matchErr, reevalErr); err != nil {
		return nil, err
	}
	edge, ingestErr := ingest.New(ingestConfig, listeners[PixelURL], s.Kafka, s.Log, s.Metrics)
	matchConfig.Tallies = s.Tallies
	s.logsWatch = identitymatch.WatchLogs(identitymatch.Opened(s.LogStore), s.Kafka, s.Logs.Retention(), s.Log)
	counting := identitymatch.Counting{Logs: s.logsWatch, Holds: s.CapStore}
	matcher, matchErr := identitymatch.New(matchConfig, listeners[MatchURL], s.Catalog, s.Caps, counting, s.Log, s.Metrics)
	reeval.Admin.Traffic.Local = metrics
	management, reevalErr := reeval.Services(s.Backends, listeners[AdminURL])
	worker, workerErr := exposureworker.New(s.Backends)
	writer, writerErr := capfireworker.New(s.Backends)
	if err := cmp.Or(ingestErr, matchErr, reevalErr, workerErr, writerErr); err != nil {
		return nil, err
	}
	matcher.Vouches = func() bool { return s.voucher.Vouches() }
	return slices.Concat(management, worker, writer, []app.Service{edge, matcher, s.logsWatch}), nil
}

// serve starts the services and waits until they are ready, and have restored a store that was empty.
func (s *Stack) serve(ctx context.Context, rt *app.Runtime, services []app.Service) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop, s.done = stop, make(chan struct{})
	go func() {
		defer close(s.done)
		s.err = rt.Serve(running, services...)
	}()
	for rt.Ready() != nil || s.Deployment.Latest().Restore() != nil || !s.voucher.Vouches() || s.logsWatch.Check() != nil {
		select {
		case <-s.done:
			return errors.New("a service stopped while starting")
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Done is closed if a service fails. Close then says why.
func (s *Stack) Done() <-chan struct{} { return s.done }

// Close stops the services, and then what they work on.
func (s *Stack) Close() error {
	if s.stop != nil {
		s.stop()
		<-s.done
	}
	for _, closeOne := range slices.Backward(s.closers) {
		closeOne()
	}
	s.closers = nil
	return s.err
}

// Visitor returns a client of the stack's Identity Match and pixel.
func (s *Stack) Visitor() *visitor.Client {
	return &visitor.Client{
		HTTP: http.DefaultClient, MatchURL: s.Settings[MatchURL], MatchToken: s.Settings[MatchToken],
		PixelURL: s.Settings[PixelURL], Signatures: pixel.Signatures{Secret: s.Settings[PixelSecret]},
	}
}
