package sweep

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/pkg/catalog"
)

// Progress describes one sweep, running or finished.
type Progress struct {
	// The sweep is for the changes after revision From, up to revision To.
	From catalog.Revision `json:"from_revision"`
	To   catalog.Revision `json:"to_revision"`
	// Labels and Erased count what those changes touched. Full says that the sweep reads everyone.
	Labels int  `json:"labels"`
	Erased int  `json:"identities_erased"`
	Full   bool `json:"full"`

	// Done of Users are compared. Users is 0 while they are being listed.
	Done  int64 `json:"users_done"`
	Users int64 `json:"users_total"`
	// Raised entries were missing or too short. Lowered ones were too long or should not exist.
	Raised  int64 `json:"entries_raised"`
	Lowered int64 `json:"entries_lowered"`

	StartedAt time.Time `json:"started_at"`
	// FinishedAt is zero while the sweep runs.
	FinishedAt  time.Time `json:"finished_at,omitzero"`
	SecondsLeft float64   `json:"seconds_left"`
}

// Changed is the number of entries that were found wrong.
func (p Progress) Changed() int64 { return p.Raised + p.Lowered }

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
	Sweeps []Progress `json:"sweeps"`
}

func (j *journal) current() *Progress { return &j.Sweeps[0] }

// resumes reports whether the newest sweep was cut off, and belongs to a call from base.
func (j *journal) resumes(base, latest catalog.Revision) bool {
	return len(j.Sweeps) > 0 && j.current().FinishedAt.IsZero() && j.Base == base && j.current().To <= latest
}

func (j *journal) begin(base catalog.Revision, p Progress) {
	finished := slices.DeleteFunc(j.Sweeps, func(p Progress) bool { return p.FinishedAt.IsZero() })
	j.Base, j.Cursor = base, cohort.Position{}
	j.Sweeps = append([]Progress{p}, finished[:min(len(finished), journalLength-1)]...)
}

func (s *Sweeper) readJournal(ctx context.Context) (*journal, error) {
	values, err := s.Notes.Get(ctx, []string{journalName})
	if err != nil {
		return nil, err
	}
	var j journal
	if json.Unmarshal(values[0], &j) != nil || j.V != journalVersion {
		j = journal{V: journalVersion, Sweeps: []Progress{}}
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
func (s *Sweeper) Recent(ctx context.Context) ([]Progress, error) {
	j, err := s.readJournal(ctx)
	if err != nil {
		return nil, err
	}
	return j.Sweeps, nil
}
