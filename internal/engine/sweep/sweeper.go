// Package sweep repairs cap state after the catalog changes.
//
// A sweep takes all pending changes together. It reads the logs of the
// identities that they concern, compares the rule with cap state, and
// publishes only the differences. A [Sweeper] does that; a [Service] runs one
// for each change on the policy-changes topic.
package sweep

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
)

// Config is a sweeper's settings.
type Config struct {
	// Rate is the most users a second that a sweep reads, or 0 for no limit.
	Rate int
	// Visitors and BatchSize are as in cohort.Options.
	Visitors  int
	BatchSize int
}

// Catalog gives the policies and packages.
type Catalog interface {
	// Sync holds every change made before it was called.
	Sync(ctx context.Context) (*catalog.Snapshot, error)
}

// Publisher returns once events are certain to reach the cap writer. A sweep calls it from several goroutines.
type Publisher interface {
	PublishCaps(ctx context.Context, events []event.Cap) error
}

// Dependencies are what a sweeper works on.
type Dependencies struct {
	Catalog   Catalog
	Logs      *logstore.Logs
	Caps      *capstate.State
	Publisher Publisher
	// Notes keeps the sweeper's progress, beside the logs.
	Notes Notes
}

// Sweeper runs one sweep at a time.
type Sweeper struct {
	config Config
	Dependencies
	users, entries prometheus.Counter
}

// New returns a sweeper. registerer may be nil.
func New(config Config, dependencies Dependencies, registerer prometheus.Registerer) *Sweeper {
	factory := promauto.With(registerer)
	return &Sweeper{
		config: config, Dependencies: dependencies,
		users:   factory.NewCounter(prometheus.CounterOpts{Name: "capline_sweep_users_total", Help: "Users whose cap state a sweep has compared with the rule."}),
		entries: factory.NewCounter(prometheus.CounterOpts{Name: "capline_sweep_entries_changed_total", Help: "Entries that sweeps found wrong and had changed."}),
	}
}

// Result is what Sweep did.
type Result struct {
	// Revision is the one up to which changes are swept.
	Revision catalog.Revision
	// Published says that the cap writer may have work from it.
	Published bool
}

// Sweep repairs what the changes after one revision, up to at least another,
// have made wrong. If an earlier call from the same revision was cut off, it
// goes on from there.
func (s *Sweeper) Sweep(ctx context.Context, after, atLeast catalog.Revision) (Result, error) {
	j, err := s.readJournal(ctx)
	if err != nil {
		return Result{}, err
	}
	result := Result{Revision: after}
	for result.Revision < atLeast {
		snapshot, err := s.Catalog.Sync(ctx)
		if err != nil {
			return Result{}, err
		}
		if !j.resumes(after, snapshot.Revision()) {
			j.begin(after, api.Sweep{From: result.Revision, To: snapshot.Revision(), StartedAt: s.Logs.Now()})
		}
		if err := s.run(ctx, snapshot, j); err != nil {
			return Result{}, err
		}
		done := j.current()
		result.Revision = done.To
		result.Published = result.Published || done.Erased > 0 || done.Changed() > 0 || done.From > after
	}
	return result, nil
}

// run finishes the journal's current sweep. When that is resumed, the snapshot
// may be newer than its changes: the identities that are done were right at
// the time, and the newer changes get their own sweep.
func (s *Sweeper) run(ctx context.Context, snapshot *catalog.Snapshot, j *journal) error {
	progress := j.current()
	changed := snapshot.Since(progress.From)
	progress.Labels, progress.Erased, progress.Full = len(changed.Labels), len(changed.Erased), changed.Repair

	// Erasing comes first, because it indexes the identities that lose their anchor.
	if err := s.erase(ctx, snapshot, changed.Erased); err != nil {
		return err
	}
	who := cohort.Stale(s.Logs, s.Caps, snapshot, progress.From)
	if changed.Repair {
		who = cohort.Everyone(s.Logs, s.Caps, snapshot)
	}
	var saved time.Time
	err := s.walk(ctx, snapshot, who, j.Cursor, progress, s.Publisher, func(ctx context.Context, at cohort.Position, users, entries int64) error {
		s.users.Add(float64(users))
		s.entries.Add(float64(entries))
		if j.Cursor = at; s.Logs.Now().Sub(saved) < saveInterval {
			return nil
		}
		saved = s.Logs.Now()
		return s.writeJournal(ctx, j)
	})
	if err != nil {
		return err
	}
	return s.writeJournal(ctx, j)
}

func (s *Sweeper) erase(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key) error {
	recompute := func(ctx context.Context, keys []identity.Key) error {
		return s.Publisher.PublishCaps(ctx, event.Deletes(snapshot.Revision(), keys))
	}
	for some := range slices.Chunk(keys, 100) {
		if err := s.Logs.Erase(ctx, snapshot, some, recompute); err != nil {
			return err
		}
		// An identity may have entries without a log.
		if err := recompute(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// Audit compares all of cap state with the rule, and changes nothing. It calls
// report as it goes. Under live traffic it also finds caps that are still on their way.
func (s *Sweeper) Audit(ctx context.Context, report func(api.Sweep)) (api.Sweep, error) {
	snapshot, err := s.Catalog.Sync(ctx)
	if err != nil {
		return api.Sweep{}, err
	}
	progress := api.Sweep{From: snapshot.Revision(), To: snapshot.Revision(), Full: true, StartedAt: s.Logs.Now()}
	err = s.walk(ctx, snapshot, cohort.Everyone(s.Logs, s.Caps, snapshot), cohort.Position{}, &progress, nil,
		func(context.Context, cohort.Position, int64, int64) error {
			report(progress)
			return nil
		})
	return progress, err
}

// walk compares a cohort's cap state with the rule, and keeps progress up to
// date. It tells advanced how many users and entries each round added. Without
// a publisher it only counts.
func (s *Sweeper) walk(ctx context.Context, snapshot *catalog.Snapshot, who *cohort.Cohort, from cohort.Position, progress *api.Sweep,
	publisher Publisher, advanced func(ctx context.Context, at cohort.Position, users, entries int64) error,
) error {
	var short, long atomic.Int64
	began := s.Logs.Now()
	options := cohort.Options{From: from, Rate: s.config.Rate, Visitors: s.config.Visitors, BatchSize: s.config.BatchSize}
	options.Advanced = func(ctx context.Context, at cohort.Position) error {
		before := *progress
		progress.Raised, progress.Lowered = progress.Raised+short.Swap(0), progress.Lowered+long.Swap(0)
		progress.Done, progress.Users = at.Done, at.Total
		if done := at.Done - from.Done; done > 0 {
			progress.SecondsLeft = s.Logs.Now().Sub(began).Seconds() * float64(at.Total-at.Done) / float64(done)
		}
		return advanced(ctx, at, progress.Done-before.Done, progress.Changed()-before.Changed())
	}
	err := who.Walk(ctx, options, func() cohort.Visitor {
		c := newComparer(snapshot, s.Caps, s.Logs.Now)
		return func(ctx context.Context, batch *cohort.Batch) error {
			events, found, err := c.compare(ctx, batch)
			short.Add(int64(found.Short))
			long.Add(int64(found.Long))
			if err != nil || publisher == nil {
				return err
			}
			return publisher.PublishCaps(ctx, events)
		}
	})
	if err == nil {
		progress.FinishedAt = s.Logs.Now()
	}
	return err
}
