// Package backends opens Kafka, Valkey and the catalog for the programs that work on them.
package backends

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/internal/service/settings"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

// Pipeline is the settings of a program that counts impressions or acts on the counts.
type Pipeline struct {
	Kafka        settings.Kafka   `embed:""`
	Stores       Stores           `embed:""`
	History      settings.History `embed:""`
	ReplayWindow time.Duration    `name:"replay-window" default:"300s" help:"How long after its earliest impression a token still counts. The deployment records one value, which changes once every worker and policy-reeval has the same new one."`
}

// Backends is all that such a program works on.
type Backends struct {
	Kafka              *kafka.Cluster
	Catalog            *kafka.Catalog
	Publisher          kafka.CapPublisher
	LogStore, CapStore store.Sharded
	Deployment         *deployment.Deployment
	Logs               *logstore.Logs
	Caps               *capstate.State
	Tallies            *tally.Recorder

	Log *zap.Logger
	// Metrics may be nil.
	Metrics prometheus.Registerer
	closers []func()
}

// Open connects to Kafka and Valkey, checks them, and reads the catalog.
func (p Pipeline) Open(ctx context.Context, log *zap.Logger, metrics prometheus.Registerer) (*Backends, error) {
	return p.OpenWith(ctx, nil, log, metrics)
}

// OpenWith is Open with a store that stands in for a Valkey that the settings do not name.
func (p Pipeline) OpenWith(ctx context.Context, fallback store.Sharded, log *zap.Logger, metrics prometheus.Registerer) (*Backends, error) {
	if p.ReplayWindow <= 0 {
		return nil, errors.New("CAPLINE_REPLAY_WINDOW must be more than 0")
	}
	b := &Backends{LogStore: fallback, Log: log, Metrics: metrics}
	err := b.openStores(ctx, p.Stores)
	if err == nil {
		err = b.openKafka(ctx, p.Kafka.Config())
	}
	if err == nil {
		given := deployment.Settings{Retention: time.Duration(p.History.Retention), ReplayWindow: p.ReplayWindow, Layout: p.Stores.CapLayout}
		b.Deployment, err = deployment.Open(ctx, b.Kafka, b.LogStore, b.CapStore, given, log)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	b.Logs = logstore.New(b.LogStore, logstore.Config{})
	b.sealOnceUpgraded(ctx)
	b.Deployment.OnChange(func(s deployment.Settings) { b.Logs.SetLimits(policy.Retention(s.Retention), s.ReplayWindow) })
	b.Caps = capstate.NewSwitching(b.CapStore, b.Deployment.Layout, b.Catalog.Snapshot)
	b.Tallies = tally.NewRecorder(b.LogStore, b.Logs.Retention(), log)
	b.closers = append(b.closers, b.Tallies.Close)
	return b, nil
}

func (b *Backends) openStores(ctx context.Context, s Stores) error {
	if s.URL != "" || b.LogStore == nil {
		logs, err := s.OpenLogs(ctx)
		if err != nil {
			return err
		}
		b.LogStore = b.adopt(logs, "logs")
	}
	if b.CapStore = b.LogStore; s.CapURL != "" && s.CapURL != s.URL {
		caps, err := s.OpenCaps(ctx)
		if err != nil {
			return err
		}
		b.CapStore = b.adopt(caps, "caps")
	}
	return nil
}

func (b *Backends) adopt(valkey *store.Valkey, role string) *store.Valkey {
	b.closers = append(b.closers, valkey.Close)
	if b.Metrics != nil {
		b.Metrics.MustRegister(valkey.Collector(role))
	}
	return valkey
}

func (b *Backends) openKafka(ctx context.Context, config stream.Config) (err error) {
	if b.Kafka, err = kafka.Connect(ctx, config, b.Log, b.Metrics); err != nil {
		return err
	}
	b.closers = append(b.closers, b.Kafka.Close)
	if b.Catalog, err = b.Kafka.Catalog(ctx); err != nil {
		return err
	}
	b.closers = append(b.closers, b.Catalog.Close)
	if err := b.Kafka.CheckTopics(ctx, stream.CapFires); err != nil {
		return err
	}
	if b.Publisher.Publisher, err = b.Kafka.Publisher("cap-fires"); err != nil {
		return err
	}
	b.closers = append(b.closers, b.Publisher.Close)
	return nil
}

// Close closes all that Open opened.
func (b *Backends) Close() {
	for _, closeOne := range slices.Backward(b.closers) {
		closeOne()
	}
}

// Lineage changes when either store's does. A replay must then start again.
func (b *Backends) Lineage(ctx context.Context) (string, error) {
	logs, err := b.LogStore.Lineage(ctx)
	if err != nil || b.CapStore == b.LogStore {
		return logs, err
	}
	caps, err := b.CapStore.Lineage(ctx)
	return logs + caps, err
}
