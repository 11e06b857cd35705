package sweep

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

// Notes is the part of store.Store that keeps a sweeper's progress.
type Notes interface {
	Get(ctx context.Context, names []string) ([][]byte, error)
	Put(ctx context.Context, name string, value []byte, expireAt int64) error
}

const (
	journalName    = "sweep:journal"
	journalVersion = 1
	journalLength  = 20
	// saveInterval bounds the work that a crash repeats, and the age of the progress that is shown.
	saveInterval = 200 * time.Millisecond
)

// journal is the latest sweeps, and where the newest has come to. Losing it only repeats work.
type journal struct {
	V int `json:"v"`
	// Base is the revision that the newest sweep's caller started from.
	Base   catalog.Revision `json:"base"`
	Cursor cohort.Position  `json:"cursor"`
	// Sweeps is newest first.
	Sweeps []api.Sweep `json:"sweeps"`
}

func (j *journal) current() *api.Sweep { return &j.Sweeps[0] }

// resumes reports whether the newest sweep was cut off, and belongs to a call from base.
func (j *journal) resumes(base, latest catalog.Revision) bool {
	return len(j.Sweeps) > 0 && j.current().FinishedAt.IsZero() && j.Base == base && j.current().To <= latest
}

func (j *journal) begin(base catalog.Revision, p api.Sweep) {
	finished := slices.DeleteFunc(j.Sweeps, func(p api.Sweep) bool { return p.FinishedAt.IsZero() })
	j.Base, j.Cursor = base, cohort.Position{}
	j.Sweeps = append([]api.Sweep{p}, finished[:min(len(finished), journalLength-1)]...)
}

func (s *Sweeper) readJournal(ctx context.Context) (*journal, error) {
	values, err := s.Notes.Get(ctx, []string{journalName})
	if err != nil {
		return nil, err
	}
	var j journal
	if json.Unmarshal(values[0], &j) != nil || j.V != journalVersion {
		j = journal{V: journalVersion, Sweeps: []api.Sweep{}}
	}
	return &j, nil
}

func (s *Sweeper) writeJournal(ctx context.Context, j *journal) error {
	value, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return s.Notes.Put(ctx, journalName, value, s.Logs.Now().Add(time.Duration(s.Logs.Retention())).Unix())
}

// Recent returns the latest sweeps, newest first, whichever process ran them.
func (s *Sweeper) Recent(ctx context.Context) ([]api.Sweep, error) {
	j, err := s.readJournal(ctx)
	if err != nil {
		return nil, err
	}
	return j.Sweeps, nil
}
