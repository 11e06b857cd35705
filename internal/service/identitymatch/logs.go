package identitymatch

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deployment"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

var (
	errNoLogs       = errors.New("CAPLINE_VALKEY_URL is not set: give identity-match the store of the exposure logs too")
	errLogsInDoubt  = errors.New("the exposure logs cannot be read, or were lost and are being restored")
	errStillOpening = errors.New("connecting to the store of the exposure logs")
)

// OpenStore connects to a store. The connection is used until done is called.
type OpenStore func(ctx context.Context) (s store.Sharded, done func(), err error)

// Opened is the OpenStore of a store that is open, and stays so.
func Opened(s store.Sharded) OpenStore {
	return func(context.Context) (store.Sharded, func(), error) { return s, func() {}, nil }
}

// LogsWatch is the service that connects to the exposure logs, and knows whether they can be
// counted. No fault of their store stops it, because most packages do not need them.
type LogsWatch struct {
	open  OpenStore
	kafka *kafka.Cluster
	log   *zap.Logger

	logs *logstore.Logs
	// store is set once, before voucher is.
	store   struct{ logstore.Store }
	voucher atomic.Pointer[deployment.Voucher]

	began time.Time
	tried atomic.Bool
}

// WatchLogs returns the watch. open is nil when no store is set. retention holds until the deployment has recorded its own.
func WatchLogs(open OpenStore, cluster *kafka.Cluster, retention policy.Retention, log *zap.Logger) *LogsWatch {
	w := &LogsWatch{open: open, kafka: cluster, log: log, began: time.Now()}
	w.logs = logstore.New(&w.store, logstore.Config{Retention: retention})
	return w
}

// Logs implements LogSource.
func (w *LogsWatch) Logs() *logstore.Logs { return w.logs }

// Check implements LogSource.
func (w *LogsWatch) Check() error {
	if w.open == nil {
		return errNoLogs
	}
	if v := w.voucher.Load(); v == nil || !v.Vouches() {
		return errLogsInDoubt
	}
	return nil
}

// TimedOut implements LogSource.
func (w *LogsWatch) TimedOut() { w.voucher.Load().Doubt() }

// Ready waits a moment for the first try to connect, so that a new instance withholds nothing when all is well.
func (w *LogsWatch) Ready() error {
	if w.open != nil && !w.tried.Load() && time.Since(w.began) < 2*time.Second {
		return errStillOpening
	}
	return nil
}

// Run connects, and then watches, until ctx ends.
func (w *LogsWatch) Run(ctx context.Context) error {
	if w.open == nil {
		w.log.Warn("any "+withheldPackages, zap.Error(errNoLogs))
		<-ctx.Done()
		return nil
	}
	failures := rate.Sometimes{Interval: time.Minute}
	retry := func(try func() error) {
		for err := try(); err != nil && ctx.Err() == nil; err = try() {
			w.tried.Store(true)
			failures.Do(func() { w.log.Warn("any "+withheldPackages, zap.Error(err)) })
			deployment.Sleep(ctx, time.Second)
		}
	}
	retry(func() error {
		logs, done, err := w.open(ctx)
		if err != nil {
			return err
		}
		defer done()
		w.store.Store = logs
		retry(func() error { return w.watch(ctx, logs) })
		return nil
	})
	return nil
}

func (w *LogsWatch) watch(ctx context.Context, logs store.Sharded) error {
	use := func(s deployment.Settings) { w.logs.SetLimits(policy.Retention(s.Retention), s.ReplayWindow) }
	voucher, err := deployment.NewLogsVoucher(ctx, w.kafka, logs, use, w.log)
	if err != nil {
		return err
	}
	w.voucher.Store(voucher)
	w.tried.Store(true)
	return voucher.Run(ctx)
}
