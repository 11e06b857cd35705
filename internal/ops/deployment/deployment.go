package deployment

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/store"
)

// Deployment is one program's view of the record. It is safe for concurrent use.
type Deployment struct {
	kafka *kafka.Cluster
	// caps is logs when one store holds both.
	logs, caps *Store
	given      Settings
	log        *zap.Logger

	latest atomic.Pointer[State]

	mu       sync.Mutex
	recorded Recorded
	watchers []func(Settings)
}

// Open reads the record, and changes nothing. given is the settings that this program has.
func Open(ctx context.Context, cluster *kafka.Cluster, logs, caps store.Sharded, given Settings, log *zap.Logger) (*Deployment, error) {
	d := &Deployment{kafka: cluster, logs: NewStore(logs, prefixOf(cluster)), given: given, log: log, recorded: Recorded{Settings: given}}
	if d.caps = d.logs; caps != logs {
		d.caps = NewStore(caps, prefixOf(cluster))
	}
	commits, err := d.ReadCommits(ctx)
	if err != nil {
		return nil, err
	}
	d.recorded = commits.Or(given)
	_, err = d.Survey(ctx)
	return d, err
}

// Given returns the settings that this program has. It must act on those of Settings.
func (d *Deployment) Given() Settings { return d.given }

// Settings returns the deployment's settings, or the given ones while it has recorded none.
func (d *Deployment) Settings() Recorded {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.recorded
}

// OnChange calls use with the settings, now and whenever they change.
func (d *Deployment) OnChange(use func(Settings)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchers = append(d.watchers, use)
	use(d.recorded.Settings)
}

func (d *Deployment) learn(r Recorded) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.Serial <= d.recorded.Serial {
		return
	}
	d.recorded = r
	for _, use := range d.watchers {
		use(r.Settings)
	}
	if r.Settings != d.given {
		d.log.Warn("this program acts on the deployment's settings and not on its own, until every worker and policy-reeval has the same new ones",
			zap.Stringer("deployment", r.Settings), zap.Stringer("own", d.given))
	}
}

// Note is for kafka.ConsumerConfig.
func (d *Deployment) Note() json.RawMessage {
	data, _ := json.Marshal(note{d.Settings(), d.given}) // No field can fail.
	return data
}

// ReadCommits is the package's ReadCommits, and takes up any newer settings.
func (d *Deployment) ReadCommits(ctx context.Context) (Commits, error) {
	commits, err := ReadCommits(ctx, d.kafka)
	d.learn(commits.Recorded)
	return commits, err
}

// State is both stores at one moment.
type State struct {
	// Caps is Logs when one store holds both.
	Logs, Caps *Survey
	// Record is the newer of theirs, or zero if both are gone.
	Record Record
}

// Surveys returns each store's. That of cap state comes first, since Identity Match waits for it.
func (s *State) Surveys() []*Survey { return slices.Compact([]*Survey{s.Caps, s.Logs}) }

// Loss says why a store holds less than its record claims, or nothing if neither does.
func (s *State) Loss() Cause {
	if loss := s.Logs.Loss(); loss != "" {
		return loss
	}
	return s.Caps.Loss()
}

// Evicting returns an error if a server is set to drop keys.
func (s *State) Evicting() error {
	if err := s.Logs.Evicting(); err != nil {
		return err
	}
	return s.Caps.Evicting()
}

// Survey looks at both stores, and takes up any newer settings. It refuses a program with the wrong layout.
func (d *Deployment) Survey(ctx context.Context) (_ *State, err error) {
	s := &State{}
	if s.Logs, err = d.logs.Survey(ctx); err != nil {
		return nil, err
	}
	if s.Caps = s.Logs; d.caps != d.logs {
		if s.Caps, err = d.caps.Survey(ctx); err != nil {
			return nil, err
		}
	}
	for _, v := range s.Surveys() {
		if v.Record != nil && v.Record.Sequence > s.Record.Sequence {
			s.Record = *v.Record
		}
	}
	s.Record.Reported = ""
	d.learn(s.Record.Settings)
	d.latest.Store(s)
	return s, d.Settings().Admit(d.given.Layout)
}

// Latest returns the last survey, without waiting.
func (d *Deployment) Latest() *State { return d.latest.Load() }

// Join makes the first record of a deployment that is new, or is of release
// 0.1.0. A program calls it before it commits an offset: from then on, a missing record is a loss.
func (d *Deployment) Join(ctx context.Context) error {
	for {
		if err := d.join(ctx); !errors.Is(err, errChanged) {
			return err
		}
	}
}

func (d *Deployment) join(ctx context.Context) error {
	commits, err := d.ReadCommits(ctx)
	if err != nil || commits.Recorded.Serial > 0 {
		return err
	}
	state, err := d.Survey(ctx)
	if err != nil {
		return err
	}
	// Another program may have begun.
	record := state.Record
	if record.Sequence == 0 {
		if record, err = d.firstRecord(ctx, commits); err != nil {
			return err
		}
	}
	for _, v := range state.Surveys() {
		if v.Loss() == Emptied && record.Sequence == 1 {
			if err := v.Write(ctx, record); err != nil {
				return err
			}
		}
	}
	_, err = d.Survey(ctx)
	return err
}

// firstRecord trusts the stores to hold what has been committed, unless that is something and they have no log at all.
func (d *Deployment) firstRecord(ctx context.Context, commits Commits) (Record, error) {
	record := Record{Sequence: 1, Settings: commits.Or(d.given), Complete: commits.Position()}
	record.Settings.Serial, record.Complete.Sequence, record.Complete.Settings = 1, 1, 1
	if len(record.Complete.Exposures) == 0 {
		return record, nil
	}
	found, err := logstore.HoldsAny(ctx, d.logs.store)
	if !found {
		record.Reported = Emptied
	}
	return record, err
}

// Position returns how far the exposures are counted and the changes swept. Their cap fires may still be on the way.
func (c Commits) Position() Position {
	return Position{Exposures: c.Offsets[kafka.ExposureWorker], Swept: catalog.Revision(c.Offsets[kafka.PolicyReeval][0])}
}

// ReportExpiredFires has cap state made again from the logs.
func (d *Deployment) ReportExpiredFires(ctx context.Context) error {
	v, err := d.caps.Survey(ctx)
	if err != nil || v.Record == nil || v.Record.Reported != "" { // Then all of it is made again anyway.
		return err
	}
	record := *v.Record
	record.Reported = ExpiredFires
	done, err := d.caps.store.Swap(ctx, []store.Swap{{Name: d.caps.names[0], Old: v.stored[0], New: record.encode()}})
	if err == nil && !done {
		return errChanged
	}
	return err
}

func prefixOf(cluster *kafka.Cluster) string { return strings.TrimSuffix(cluster.Name(""), ".") }
