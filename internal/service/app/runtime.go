package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
)

// Service is a part of a program that runs until it is told to stop.
type Service interface {
	// Run blocks until ctx ends and the service has finished what it acknowledged, or until it fails.
	Run(ctx context.Context) error
	// Ready says why the service cannot yet do its job. It does not block.
	Ready() error
}

// Runtime is what a running program is given.
type Runtime struct {
	Log     *zap.Logger
	Metrics *prometheus.Registry

	ops *http.Server
	// serving is nil while the program starts or stops.
	serving atomic.Pointer[[]Service]
}

// Listen opens a TCP address, and names the setting that gave it when it cannot.
func Listen(ctx context.Context, setting, address string) (net.Listener, error) {
	if address == "" { // It would stand for any free port, of every interface.
		return nil, fmt.Errorf("%s is empty: give an address such as 127.0.0.1:8080, or leave it unset", setting)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	return listener, nil
}

// NewRuntime starts serving the ops endpoints, so that a program that takes
// long to start is alive but not ready.
func NewRuntime(log *zap.Logger, listener net.Listener) *Runtime {
	rt := &Runtime{Log: log, Metrics: prometheus.NewRegistry()}
	rt.Metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probe(func() error { return nil }))
	mux.Handle("GET /readyz", probe(rt.Ready))
	mux.Handle("GET /metrics", promhttp.HandlerFor(rt.Metrics, promhttp.HandlerOpts{}))
	rt.ops = &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() {
		if err := rt.ops.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("serving the ops endpoints", zap.Error(err))
		}
	}()
	return rt
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok\n")) // A prober that has left needs no answer.
	}
}

// Close stops serving the ops endpoints.
func (rt *Runtime) Close() {
	_ = rt.ops.Close() // Nothing that they serve is worth waiting for.
}

// Ready says why the program cannot do its job, if it cannot.
func (rt *Runtime) Ready() error {
	services := rt.serving.Load()
	if services == nil {
		return errors.New("starting or stopping")
	}
	for _, s := range *services {
		if err := s.Ready(); err != nil {
			return err
		}
	}
	return nil
}

// Serve runs services until ctx ends or one of them fails, and waits for them all.
func (rt *Runtime) Serve(ctx context.Context, services ...Service) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range services {
		group.Go(func() error { return s.Run(ctx) })
	}
	rt.serving.Store(&services)
	<-ctx.Done()
	rt.serving.Store(nil)
	return group.Wait()
}
