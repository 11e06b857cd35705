// Package logstore keeps exposure logs in a store, with an index of who had
// impressions of each package. Package logformat says what a log holds.
//
// [Logs.Append] writes an impression to the log of every identity that it carries,
// and [Logs.Read] returns the logs that decide some identities' caps. The index
// lets a change to the catalog read only the logs that it affects.
package logstore

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

const logPrefix = "user:exposures:"

// DefaultReplayWindow is 300 s, the longest serve window that the protocol allows.
const DefaultReplayWindow = 300 * time.Second

// retentionSlack is kept beyond the retention, because a window of local days
// is longer than its name by up to two hours when the clocks go back.
const retentionSlack = 2 * time.Hour

// Store is the part of store.Store that logs and their index need.
type Store interface {
	Get(ctx context.Context, names []string) ([][]byte, error)
	Update(ctx context.Context, updates []store.Update) (exact []bool, err error)
	Push(ctx context.Context, pushes []store.Push) error
	Lengths(ctx context.Context, names []string) ([]int64, error)
	Items(ctx context.Context, spans []store.Span) ([][]string, error)
	Remove(ctx context.Context, items []store.Item) error
	Scan(ctx context.Context, prefix string, found func(names []string)) error
}

// Config must be the same for all who share a store. Its zero value is the defaults.
type Config struct {
	Retention policy.Retention
	// ReplayWindow is how long after its earliest impression a token still counts.
	ReplayWindow time.Duration
	// Now is time.Now when nil.
	Now func() time.Time
}

// Logs is the exposure logs and their index in a store. It is safe for
// concurrent use, also by many processes.
type Logs struct {
	store  Store
	config atomic.Pointer[Config]
	// sealAfter is as SealAfter has set it.
	sealAfter atomic.Int64
	splits    splits
}

// New returns the logs that are kept in a store.
func New(s Store, config Config) *Logs {
	config.Retention = cmp.Or(config.Retention, policy.DefaultRetention)
	config.ReplayWindow = cmp.Or(config.ReplayWindow, DefaultReplayWindow)
	if config.Now == nil {
		config.Now = time.Now
	}
	l := &Logs{store: s}
	l.config.Store(&config)
	l.SealAfter(DefaultSealAfter)
	return l
}

// SetLimits changes the retention and the replay window from now on. Prolong applies a longer retention to what is stored.
func (l *Logs) SetLimits(retention policy.Retention, replayWindow time.Duration) {
	l.config.Store(&Config{Retention: retention, ReplayWindow: replayWindow, Now: l.config.Load().Now})
}

// Retention is how long the logs remember an impression.
func (l *Logs) Retention() policy.Retention { return l.config.Load().Retention }

// ReplayWindow is how long a token counts on a package without a play window.
func (l *Logs) ReplayWindow() time.Duration { return l.config.Load().ReplayWindow }

// Now is the time by the logs' clock.
func (l *Logs) Now() time.Time { return l.config.Load().Now() }

// kept is how long an impression stays, in milliseconds.
func (l *Logs) kept() int64 {
	return (time.Duration(l.config.Load().Retention) + retentionSlack).Milliseconds()
}

// oldest is the time of the oldest impression that still stays.
func (l *Logs) oldest() int64 { return l.Now().UnixMilli() - l.kept() }

func (l *Logs) limits(snapshot *catalog.Snapshot) logformat.Limits {
	return logformat.Limits{Snapshot: snapshot, Oldest: l.oldest(), ReplayWindow: l.config.Load().ReplayWindow.Milliseconds()}
}

// expiry is the Unix second after which nothing up to the given millisecond stays.
func (l *Logs) expiry(newest int64) int64 { return (newest+l.kept())/1000 + 1 }

// Scan passes on every identity that has a log, some perhaps twice. It reads the whole store.
func (l *Logs) Scan(ctx context.Context, found func([]identity.Key)) error {
	return l.store.Scan(ctx, logPrefix, func(names []string) { found(identity.Named(logPrefix, names)) })
}

// HoldsAny reports whether a store has a log.
func HoldsAny(ctx context.Context, s Store) (found bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	err = s.Scan(ctx, logPrefix, func(names []string) {
		if len(names) > 0 {
			found = true
			stop()
		}
	})
	if found {
		return true, nil
	}
	return false, err
}
