// Package tracker is Capline as a library: the pipeline's own counting, cap
// writing and sweeping, called synchronously and without Kafka.
//
// It is for a program that has its store to itself, and that keeps its own
// catalog: a Tracker holds policies and packages only in memory. To turn pixels
// into exposures, see package pixel.
package tracker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/capline/internal/engine/capfire"
	"example.com/capline/internal/engine/count"
	"example.com/capline/internal/engine/offer"
	"example.com/capline/internal/engine/sweep"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// Tracker counts impressions and keeps cap state equal to the rule. It is safe
// for concurrent use; writes take turns, so give Record many exposures at once.
type Tracker struct {
	// Logs and Caps are for reading.
	Logs *exposure.Logs
	Caps *capstate.State

	catalog localCatalog
	offerer *offer.Offerer
	mu      sync.Mutex
	worker  *count.Worker
	sweeper *sweep.Sweeper
	swept   catalog.Revision
}

type localCatalog struct {
	current atomic.Pointer[catalog.Snapshot]
}

func (c *localCatalog) Snapshot() *catalog.Snapshot { return c.current.Load() }

func (c *localCatalog) Sync(context.Context) (*catalog.Snapshot, error) { return c.Snapshot(), nil }

// New returns a tracker on a store. history is the changes that its cap state
// already reflects, each with its time. So a program that restarts on the same
// store dates its changes itself, makes them with Change, and keeps them.
func New(s store.Store, config exposure.Config, history ...catalog.Change) *Tracker {
	return NewIn(s, capstate.Packages, config, history...)
}

// NewIn is New with a choice of the layout of cap state. A tracker keeps no
// record of it: a program that restarts on the same store must give the same one.
func NewIn(s store.Store, layout capstate.Layout, config exposure.Config, history ...catalog.Change) *Tracker {
	t := &Tracker{Logs: exposure.NewLogs(s, config)}
	t.Caps = capstate.NewIn(s, layout, t.Catalog)
	t.catalog.current.Store(new(catalog.Snapshot).Apply(history...))
	t.swept = t.Catalog().Revision()
	t.offerer = offer.New(offer.Config{}, t.Logs, s)
	writer := capfire.New(t.Caps, t.Logs, &t.catalog, nil)
	t.worker = count.New(t.Logs, &t.catalog, writer, nil)
	// A writer takes one batch at a time.
	t.sweeper = sweep.New(sweep.Config{Visitors: 1}, sweep.Dependencies{Catalog: &t.catalog, Logs: t.Logs, Caps: t.Caps, Publisher: writer, Notes: s}, nil)
	return t
}

// Catalog returns the present policies and packages.
func (t *Tracker) Catalog() *catalog.Snapshot { return t.catalog.Snapshot() }

// Record counts exposures, and returns once their caps are written. If any is
// invalid, none is counted. After any other error, call it again: no exposure counts twice.
//
// It blocks an identity that turns out to be shared by strangers. A program that keeps its
// changes finds such blocks in the catalog's BlockedIdentities.
func (t *Tracker) Record(ctx context.Context, exposures ...event.Exposure) ([]exposure.Outcome, error) {
	now, snapshot := t.Logs.Now(), t.Catalog()
	for i := range exposures {
		e := &exposures[i]
		err := cmp.Or(e.Validate(), e.CheckTime(now, t.Logs.Retention()))
		// Checking a seller's URL is slow, and a registered package's has been checked.
		if _, registered := snapshot.Package(e.Package); err == nil && !registered {
			err = e.Package.Validate()
		}
		if err != nil {
			return nil, fmt.Errorf("exposure %d: %w", i, err)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	outcomes, err := t.worker.Count(ctx, exposures)
	if err != nil {
		return nil, err
	}
	return outcomes, t.Logs.BlockShared(ctx, t.Catalog(), t.change)
}

// Change makes changes to the catalog, dated now unless they have a time, and
// returns once cap state follows them. If any is invalid, none is made. After
// any other error they are made, and the next call finishes their sweep.
func (t *Tracker) Change(ctx context.Context, changes ...catalog.Change) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.change(ctx, changes...)
}

func (t *Tracker) change(ctx context.Context, changes ...catalog.Change) error {
	changes = slices.Clone(changes)
	for i, c := range changes {
		if err := t.Catalog().Check(c, t.Logs.Retention()); err != nil {
			return fmt.Errorf("change %d: %w", i, err)
		}
		if c.At == 0 {
			changes[i].At = t.Logs.Now().UnixMilli()
		}
	}
	t.catalog.current.Store(t.Catalog().Apply(changes...))
	result, err := t.sweeper.Sweep(ctx, t.swept, t.Catalog().Revision())
	if err == nil {
		t.swept = result.Revision
	}
	return err
}

// PutPolicy creates or replaces a label's policy, as Change does.
func (t *Tracker) PutPolicy(ctx context.Context, label policy.Label, p policy.Policy) error {
	return t.Change(ctx, catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: p})
}

// PutPackage creates or replaces a package, as Change does.
func (t *Tracker) PutPackage(ctx context.Context, p catalog.Package) error {
	return t.Change(ctx, catalog.Change{Kind: catalog.PutPackage, Package: p})
}

// Impressions returns the impressions that carry any of the identities, each once, newest first.
func (t *Tracker) Impressions(ctx context.Context, keys ...identity.Key) ([]exposure.Impression, error) {
	history, err := t.Logs.Read(ctx, t.Catalog(), keys)
	if err != nil {
		return nil, err
	}
	return slices.Collect(history.Impressions(keys...)), nil
}
