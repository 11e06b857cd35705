package sweep

import (
	"context"
	"slices"
	"time"

	"example.com/capline/internal/engine/cohort"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/store"
)

// Notes keeps a sweeper's progress.
type Notes = store.Notes

const (
	journalLength = 20
	// saveInterval bounds the work that a crash repeats, and the age of the progress that is shown.
	saveInterval = 200 * time.Millisecond
)

// journal is the latest sweeps, and where the newest has come to. Losing it only repeats work.
type journal struct {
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

func (s *Sweeper) journalNote() store.Note[journal] {
	return store.Note[journal]{In: s.Notes, Name: "sweep:journal", Version: 1}
}

func (s *Sweeper) readJournal(ctx context.Context) (*journal, error) {
	j, err := s.journalNote().Load(ctx)
	if j.Sweeps == nil {
		j.Sweeps = []api.Sweep{} // The API shows an empty list, not null.
	}
	return &j, err
}

func (s *Sweeper) writeJournal(ctx context.Context, j *journal) error {
	return s.journalNote().Save(ctx, *j, s.Logs.Now().Add(time.Duration(s.Logs.Retention())))
}

// Recent returns the latest sweeps, newest first, whichever process ran them.
func (s *Sweeper) Recent(ctx context.Context) ([]api.Sweep, error) {
	j, err := s.readJournal(ctx)
	if err != nil {
		return nil, err
	}
	return j.Sweeps, nil
}
