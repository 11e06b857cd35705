// Package insight answers questions about caps from the exposure logs, and
// writes nothing. [Reader.Inspect] explains one user, [Reader.Preview] says what
// a change to the catalog would do, and [Reader.Report] sums up a label.
//
// Every verdict comes from an evaluate.Evaluator, and every walk over a label
// is package cohort's, so the answers are those that the pipeline acts on.
package insight

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// Config bounds a Reader's work.
type Config struct {
	// Rate is the most users a second that a report or an exact preview reads. Zero is no limit.
	Rate int
	// SampleSize and SampleTime end a preview that need not be exact, whichever is reached first. Zero is the default.
	SampleSize int64
	SampleTime time.Duration
	// ContextPage is how many context-only impressions a report holds at once. Zero is the default.
	ContextPage int
}

const (
	// 20,000 users put a change that affects a tenth of them within about 5%.
	defaultSampleSize = 20_000
	// Half of the two seconds that a preview may take. The last round of batches comes on top.
	defaultSampleTime = time.Second
	// 16 MB, and twice that while they are listed.
	defaultContextPage = 1 << 19

	// Two visitors let one compute while the other waits for the store, and leave other cores to sweeps.
	visitors  = 2
	batchSize = 250
)

// Reader is safe for concurrent use. However many call it, the store sees one
// walk of a whole label, at Config.Rate, and two samples; other callers wait.
type Reader struct {
	config         Config
	logs           *logstore.Logs
	caps           *capstate.State
	walks, samples *semaphore.Weighted
}

// NewReader returns a reader of logs and of the cap state that follows from them.
func NewReader(config Config, logs *logstore.Logs, caps *capstate.State) *Reader {
	config.SampleSize = cmp.Or(config.SampleSize, defaultSampleSize)
	config.SampleTime = cmp.Or(config.SampleTime, defaultSampleTime)
	config.ContextPage = cmp.Or(config.ContextPage, defaultContextPage)
	return &Reader{config, logs, caps, semaphore.NewWeighted(1), semaphore.NewWeighted(2)}
}

// Progress is told that done of total users have been read. A total of zero is not yet known.
type Progress func(done, total int64)

// walkAll passes all of a cohort to visitors. The caller holds r.walks.
func (r *Reader) walkAll(ctx context.Context, who *cohort.Cohort, progress Progress, newVisitor func() cohort.Visitor) error {
	return who.Walk(ctx, cohort.Options{
		Rate: r.config.Rate, Visitors: visitors, BatchSize: batchSize,
		Advanced: func(_ context.Context, at cohort.Position) error {
			progress(at.Done, at.Total)
			return nil
		},
	}, newVisitor)
}

// labeller finds the labels that impressions had at their time.
type labeller struct {
	snapshot *catalog.Snapshot
	eras     map[catalog.Fingerprint]catalog.Eras
}

func newLabeller(snapshot *catalog.Snapshot) labeller {
	return labeller{snapshot, map[catalog.Fingerprint]catalog.Eras{}}
}

func (l labeller) of(i logformat.Impression) []policy.Label {
	eras, known := l.eras[i.Package]
	if !known {
		eras = l.snapshot.Eras(i.Package)
		l.eras[i.Package] = eras
	}
	return eras.LabelsAt(i.At)
}

func (l labeller) has(i logformat.Impression, label policy.Label) bool {
	return slices.Contains(l.of(i), label)
}

// cappedUntil returns the Unix second at which a label's cap lifts, or zero if caps has none.
func cappedUntil(caps []policy.Cap, label policy.Label) int64 {
	for _, c := range caps {
		if c.Label == label {
			return c.Until
		}
	}
	return 0
}

// secondOf turns a Unix second into a time, and zero into the zero time.
func secondOf(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}

func millisecondOf(unix int64) time.Time { return time.UnixMilli(unix).UTC() }
