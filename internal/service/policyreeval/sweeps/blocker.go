package sweeps

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"example.com/capline/internal/service/backends"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

const (
	blockInterval = 2 * time.Second
	// blockTimeout allows for reading a thousand full logs.
	blockTimeout = time.Minute
)

// Blocker blocks the identities that workers have found to be shared by strangers,
// and placeholders that have a log. Only the instance that sweeps does so, so
// that the history has each block once.
type Blocker struct {
	sweeps   *Service
	backends *backends.Backends
	// placeholdersDone says that their logs have been looked for. No worker starts a new one.
	placeholdersDone bool
}

// NewBlocker returns a Blocker that works whenever the service is the one that sweeps.
func NewBlocker(sweeps *Service, b *backends.Backends) *Blocker {
	if b.Metrics != nil {
		b.Metrics.MustRegister(blockMetrics{b.Catalog.Snapshot})
	}
	return &Blocker{sweeps: sweeps, backends: b}
}

// Ready is always nil.
func (b *Blocker) Ready() error { return nil }

// Run blocks identities until ctx ends, and waits out outages.
func (b *Blocker) Run(ctx context.Context) error {
	failures := rate.Sometimes{Interval: time.Minute}
	for ticks := time.Tick(blockInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if !b.sweeps.consumer.Owns(0) {
			continue
		}
		if err := b.block(ctx); err != nil && ctx.Err() == nil {
			failures.Do(func() { b.backends.Log.Warn("cannot block shared identities, and will try again", zap.Error(err)) })
		}
	}
}

func (b *Blocker) block(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, blockTimeout)
	defer cancel()
	logs, feed := b.backends.Logs, b.backends.Catalog
	if !b.placeholdersDone {
		for keys := range slices.Chunk(identity.PlaceholderKeys(), catalog.MaxErased) {
			if err := logs.BlockPlaceholders(ctx, feed.Snapshot(), keys, b.apply); err != nil {
				return err
			}
		}
		b.placeholdersDone = true
	}
	return logs.BlockShared(ctx, feed.Snapshot(), b.apply)
}

func (b *Blocker) apply(ctx context.Context, changes ...catalog.Change) error {
	revision, err := b.backends.Catalog.Append(ctx, changes...)
	if err == nil {
		b.backends.Log.Warn("blocked identities: `capline blocks` lists them",
			zap.Int("identities", len(changes[0].Identities)), zap.String("cause", string(changes[0].Cause)), zap.Int64("revision", int64(revision)))
	}
	return err
}

var (
	blockedDesc = prometheus.NewDesc("capline_blocked_identities",
		"Identities that are blocked now, by cause: shared, placeholder or operator.", []string{"cause"}, nil)
	newestBlockDesc = prometheus.NewDesc("capline_newest_block_timestamp_seconds",
		"When the newest of the blocks in force was made, or 0.", []string{"cause"}, nil)
)

// blockMetrics reads the catalog, so every instance says the same, also after a restart.
type blockMetrics struct{ snapshot func() *catalog.Snapshot }

func (blockMetrics) Describe(out chan<- *prometheus.Desc) {
	out <- blockedDesc
	out <- newestBlockDesc
}

func (m blockMetrics) Collect(out chan<- prometheus.Metric) {
	counts, newest := map[catalog.Cause]int{}, map[catalog.Cause]int64{}
	for _, state := range m.snapshot().BlockedIdentities() {
		counts[state.Cause]++
		newest[state.Cause] = max(newest[state.Cause], state.BlockChangedAt)
	}
	for _, cause := range []catalog.Cause{catalog.Shared, catalog.Placeholder, ""} {
		label := cmp.Or(string(cause), "operator")
		out <- prometheus.MustNewConstMetric(blockedDesc, prometheus.GaugeValue, float64(counts[cause]), label)
		out <- prometheus.MustNewConstMetric(newestBlockDesc, prometheus.GaugeValue, float64(newest[cause])/1000, label)
	}
}
