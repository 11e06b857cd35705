package api

import (
	"time"

	"example.com/capline/pkg/catalog"
)

// Sweep describes one sweep, running or finished.
type Sweep struct {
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
func (p Sweep) Changed() int64 { return p.Raised + p.Lowered }

// SweepStatus is how far cap state has followed the catalog.
type SweepStatus struct {
	// Revision is the catalog's.
	Revision catalog.Revision `json:"revision"`
	// Swept is the revision up to which cap state has been repaired.
	Swept catalog.Revision `json:"swept_revision"`
	// Sweeps is the latest ones, newest first.
	Sweeps []Sweep `json:"sweeps"`
	// Restore is set while a store has lost data. Sweeps wait for it.
	Restore *Restore `json:"restore,omitempty"`
}
