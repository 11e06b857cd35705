// Package count counts exposures: it writes them to the logs,
// evaluates their caps, and publishes cap fires. Any number of workers may
// run, and any of them may get any event.
package count

import (
	"context"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
)

// Catalog gives the policies and packages.
type Catalog interface {
	// Snapshot may be behind.
	Snapshot() *catalog.Snapshot
	// Sync holds every change made before it was called.
	Sync(ctx context.Context) (*catalog.Snapshot, error)
}

// Publisher returns once events are certain to reach the cap writer.
type Publisher interface {
	PublishCaps(ctx context.Context, events []event.Cap) error
}

// Worker counts one batch at a time.
type Worker struct {
	logs      *logstore.Logs
	catalog   Catalog
	publisher Publisher
	metrics   metrics

	evaluator evaluate.Evaluator
	// unreadable is the logs that the last Count could not decode.
	unreadable map[identity.Key]bool
	// step is how many impressions are counted together.
	step int
}

// New returns a worker. registerer may be nil.
func New(logs *logstore.Logs, c Catalog, p Publisher, registerer prometheus.Registerer) *Worker {
	return &Worker{logs: logs, catalog: c, publisher: p, metrics: newMetrics(registerer), step: minStep}
}

// A step's logs are all in memory at once, three times over. So steps aim for
// stepBytes of logs, whether users have ten impressions or ten thousand.
const (
	stepBytes = 8 << 20
	minStep   = 256
	maxStep   = 4096
)

// Count counts valid exposures and returns the outcome of each. When it
// returns nil, their cap fires are acknowledged. Repeating it changes nothing.
func (w *Worker) Count(ctx context.Context, exposures []event.Exposure) ([]logformat.Outcome, error) {
	outcomes := make([]logformat.Outcome, len(exposures))
	var fires []event.Cap
	w.unreadable = map[identity.Key]bool{}
	var unregistered []catalog.Ref
	for order := byUser(exposures); len(order) > 0; {
		step := order[:min(w.step, len(order))]
		order = order[len(step):]
		impressions := make([]logformat.Impression, len(step))
		for i, n := range step {
			impressions[i] = logformat.ImpressionOf(&exposures[n])
		}
		appended, err := w.count(ctx, impressions, &fires)
		if err != nil {
			return nil, err
		}
		for _, key := range appended.Unreadable {
			w.unreadable[key] = true
		}
		for i, n := range step {
			outcomes[n] = appended.Outcomes[i]
			if !w.evaluator.Knows(impressions[i].Package) {
				unregistered = append(unregistered, exposures[n].Package)
			}
		}
		w.step = max(minStep, min(maxStep, 2*w.step, stepBytes*len(step)/(appended.Size+1)))
	}
	if err := w.publisher.PublishCaps(ctx, fires); err != nil {
		return nil, err
	}
	w.metrics.fires.Add(float64(len(fires)))
	w.metrics.countUnregistered(w.catalog.Snapshot(), unregistered)
	return outcomes, nil
}

// WhyUnreadable names the logs for which the last Count gave an exposure the outcome Unreadable.
func (w *Worker) WhyUnreadable(e *event.Exposure) string {
	keys := slices.DeleteFunc(slices.Clone(e.Identities), func(key identity.Key) bool { return !w.unreadable[key] })
	return strings.Join(logstore.Names(keys), ", ") + " is damaged, of another type or from a later release: it counts for its other identities; delete the key, and redrive"
}

// count appends impressions and adds their fires. Duplicates fire too: their
// first fire may have died with a worker that crashed.
func (w *Worker) count(ctx context.Context, impressions []logformat.Impression, fires *[]event.Cap) (*logstore.Appended, error) {
	appended, err := w.logs.Append(ctx, w.catalog.Snapshot(), impressions)
	if err != nil {
		return nil, err
	}
	// Either the append came before a change, and its sweep sees it, or this sees the change.
	snapshot, err := w.catalog.Sync(ctx)
	if err != nil {
		return nil, err
	}
	err = w.logs.EraseAppended(ctx, snapshot, impressions, appended, func(ctx context.Context, keys []identity.Key) error {
		return w.publisher.PublishCaps(ctx, event.Deletes(snapshot.Revision(), keys))
	})
	if err != nil {
		return nil, err
	}
	// Read only after every append: of racing workers, the last then sees all.
	history, err := w.logs.ReadAfter(ctx, snapshot, appended)
	if err != nil {
		return nil, err
	}
	w.evaluator.Use(snapshot)
	fired := w.evaluator.Fires(history, appended.Additions, w.logs.Now())
	for key, caps := range fired.All() {
		*fires = append(*fires, event.Cap{Type: event.Fire, Identity: key, Revision: snapshot.Revision(), Caps: caps, RestsOn: fired.RestsOn(key)})
	}
	return appended, nil
}

// byUser orders the exposures' indices so that those with the same first
// identity are together, and share their reads and writes.
func byUser(exposures []event.Exposure) []int {
	const indexBits = 32
	order := make([]int, len(exposures))
	for i := range exposures {
		if order[i] = i; len(exposures[i].Identities) > 0 {
			order[i] |= int(logformat.Rank(exposures[i].Identities[0])>>(indexBits+1)) << indexBits
		}
	}
	slices.Sort(order)
	for i := range order {
		order[i] &= 1<<indexBits - 1
	}
	return order
}
