// Package capfire writes cap state. It applies events about an identity's labels,
// and is the pipeline's only writer.
//
// An event that is up to date only ever raises entries. A delete, or an event
// that a change to the catalog has overtaken, has the identity's whole state
// recomputed from the logs.
package capfire

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// Catalog gives the policies and packages.
type Catalog interface {
	// Sync holds every change made before it was called.
	Sync(ctx context.Context) (*catalog.Snapshot, error)
}

// Writer applies one batch at a time.
type Writer struct {
	// ReadWhole, if set, calls read and reports whether the logs lacked nothing. If they did, the writer frees nobody.
	ReadWhole func(ctx context.Context, read func() error) (bool, error)

	caps    *capstate.State
	logs    *logstore.Logs
	catalog Catalog

	evaluator evaluate.Evaluator
	// planner works under snapshot, and earlier under the one of the round before.
	planner, earlier capstate.Planner
	// snapshot is the latest that was synced, and writes under it may land until deadline.
	snapshot *catalog.Snapshot
	deadline time.Time
	// skipped is the present batch's identities whose keys are of the wrong type.
	skipped []identity.Key
	// recomputeCost is how many entries a recomputation is expected to be worth.
	recomputeCost int
	// rounds counts the rounds of writes, and orders one owner's.
	rounds int64

	raised, recomputed prometheus.Counter
}

// New returns a writer. registerer may be nil.
func New(caps *capstate.State, logs *logstore.Logs, c Catalog, registerer prometheus.Registerer) *Writer {
	writes := promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "capline_capfire_worker_writes_total", Help: "Writes of one identity's cap state: raised by events, or recomputed from the logs.",
	}, []string{"kind"})
	return &Writer{caps: caps, logs: logs, catalog: c, recomputeCost: 4 * minRecomputeCost, raised: writes.WithLabelValues("raised"), recomputed: writes.WithLabelValues("recomputed")}
}

// Owner is the right to write some identities' cap state. Of two owners with
// one Name, the one with the higher Epoch shuts the other out. The zero Owner
// is for a writer that has the store to itself.
type Owner struct {
	Name  string
	Epoch int32
}

// Share is events for identities that have one owner.
type Share struct {
	Owner  Owner
	Events []event.Cap
}

// PublishCaps applies events at once, without Kafka, as the store's only writer.
func (w *Writer) PublishCaps(ctx context.Context, events []event.Cap) error {
	return w.Apply(ctx, []Share{{Events: events}})
}

// Apply writes what the events call for, and may change their Caps. Repeating it changes nothing.
// After a *SkippedError all other identities are done.
func (w *Writer) Apply(ctx context.Context, shares []Share) error {
	jobs := jobsOf(shares)
	w.skipped = nil
	if len(jobs) == 0 {
		return nil
	}
	if !w.snapshotIsRecent(jobs) {
		if err := w.sync(ctx); err != nil {
			return err
		}
	}
	for len(jobs) > 0 {
		n, began := w.stepSize(jobs), w.logs.Now()
		recomputes := slices.ContainsFunc(jobs[:n], func(j job) bool { return j.recompute })
		err := w.writeUntilCurrent(ctx, jobs[:n])
		if recomputes {
			w.adjustRecomputeCost(w.logs.Now().Sub(began))
		}
		if err != nil {
			return err
		}
		jobs = jobs[n:]
	}
	if len(w.skipped) == 0 {
		return nil
	}
	skipped := &SkippedError{map[identity.Key]string{}}
	for _, key := range w.skipped {
		skipped.Names[key] = w.caps.Name(key)
	}
	return skipped
}

// SkippedError says that some identities' cap state cannot be written, because another
// program has put a value of another type under its key.
type SkippedError struct {
	// Names has those keys.
	Names map[identity.Key]string
}

func (e *SkippedError) Error() string {
	return "these keys are of the wrong type for cap state, so delete them: " + strings.Join(slices.Sorted(maps.Values(e.Names)), ", ")
}

// snapshotIsRecent reports whether the last batch's snapshot will do to begin with. The
// sync after the writes makes up for what it lacks.
func (w *Writer) snapshotIsRecent(jobs []job) bool {
	return w.deadline.Sub(w.logs.Now()) > store.FenceSpan-time.Second &&
		!slices.ContainsFunc(jobs, func(j job) bool { return j.recompute || j.revision > w.snapshot.Revision() })
}

func (w *Writer) sync(ctx context.Context) error {
	deadline := w.logs.Now().Add(store.FenceSpan)
	snapshot, err := w.catalog.Sync(ctx)
	if err == nil {
		w.snapshot, w.deadline = snapshot, deadline
		w.planner.Use(snapshot)
	}
	return err
}

// A step must end well within store.FenceSpan, and its logs are in memory at once. So it has
// at most stepEntries entries, for which a recomputation counts as minRecomputeCost or more.
const (
	stepEntries      = 100_000
	minRecomputeCost = 100
)

// adjustRecomputeCost aims for steps of about a second. How many entries a
// recomputation writes and deletes is known only afterwards.
func (w *Writer) adjustRecomputeCost(took time.Duration) {
	if took > time.Second {
		w.recomputeCost = min(4*w.recomputeCost, stepEntries)
	} else if took < time.Second/4 {
		w.recomputeCost = max(w.recomputeCost/2, minRecomputeCost)
	}
}

// stepSize returns how many of the jobs to do together, and marks those that are out of date.
func (w *Writer) stepSize(jobs []job) (n int) {
	for cost := 0; n < len(jobs) && cost < stepEntries; n++ {
		j := &jobs[n]
		j.recompute = j.outdatedBy(w.snapshot, w.caps)
		if j.recompute {
			cost += w.recomputeCost
		}
		cost += 1 + w.caps.Width(&w.planner, j.caps)
	}
	return n
}

// writeUntilCurrent writes jobs until the catalog has not changed under any of them. A
// change's sweep may have looked at cap state just before a write, so only the
// writer can tell that the write is stale.
func (w *Writer) writeUntilCurrent(ctx context.Context, jobs []job) error {
	for len(jobs) > 0 {
		written, err := w.write(ctx, jobs)
		if err != nil {
			return err
		}
		before := w.snapshot
		if err := w.sync(ctx); err != nil || w.snapshot.Revision() == before.Revision() {
			return err
		}
		// A recomputed identity depends on every label.
		jobs = slices.DeleteFunc(written, func(j job) bool { return !j.outdatedBy(w.snapshot, w.caps) })
		for i := range jobs {
			jobs[i].recompute = true
		}
	}
	return nil
}

// write does jobs once, and returns those that it wrote. One whose
// recomputation gives what it already wrote is finished; without that, a
// steady stream of changes would keep a batch going for ever.
func (w *Writer) write(ctx context.Context, jobs []job) ([]job, error) {
	history, whole, err := w.readLogs(ctx, jobs)
	if err != nil {
		return nil, err
	}
	w.evaluator.Use(w.snapshot)
	recomputed := w.evaluator.Evaluate(history, w.logs.Now())
	w.rounds++
	fences := map[*Owner]*store.Fence{}
	written, writes, replaced := jobs[:0], make([]capstate.Write, 0, len(jobs)), 0
	for _, j := range jobs {
		if j.recompute {
			replaced++
			if w.alreadyWritten(&j, recomputed.Of(j.key)) {
				continue
			}
			j.caps, j.replacedUnder = recomputed.Of(j.key), w.snapshot
		}
		if fences[j.owner] == nil {
			fences[j.owner] = w.fence(j.owner)
		}
		// A log that cannot be read, or is lost, is no reason to free anyone.
		replace := j.recompute && whole && history.Decides(j.key)
		written, writes = append(written, j), append(writes, capstate.Write{Identity: j.key, Caps: j.caps, Replace: replace, Fence: fences[j.owner]})
	}
	skipped, err := w.caps.Write(ctx, &w.planner, writes)
	if err != nil {
		return nil, err
	}
	w.skipped = append(w.skipped, skipped...)
	w.raised.Add(float64(len(jobs) - replaced))
	w.recomputed.Add(float64(replaced))
	return written, nil
}

// alreadyWritten reports whether a job has replaced its identity's entries with those that caps now call for.
func (w *Writer) alreadyWritten(j *job, caps []policy.Cap) bool {
	if j.replacedUnder == nil {
		return false
	}
	w.earlier.Use(j.replacedUnder)
	return w.caps.StoresAlike(&w.planner, caps, &w.earlier, j.caps)
}

// readLogs reads the logs of the jobs that are to be recomputed.
func (w *Writer) readLogs(ctx context.Context, jobs []job) (history *logformat.History, whole bool, err error) {
	var keys []identity.Key
	for i := range jobs {
		if jobs[i].recompute {
			keys = append(keys, jobs[i].key)
		}
	}
	read := func() (err error) {
		history, err = w.logs.Read(ctx, w.snapshot, keys)
		return err
	}
	if len(keys) == 0 || w.ReadWhole == nil {
		err = read()
		return history, true, err
	}
	whole, err = w.ReadWhole(ctx, read)
	return history, whole, err
}

// fence puts a round's writes after all of earlier owners', and after this
// owner's earlier rounds: a write that timed out may still be on its way.
func (w *Writer) fence(owner *Owner) *store.Fence {
	if *owner == (Owner{}) {
		return nil
	}
	return &store.Fence{Name: owner.Name, Token: fmt.Sprintf("%010d%019d", owner.Epoch, w.rounds), Deadline: w.deadline}
}
