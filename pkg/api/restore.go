package api

import "time"

// Restore describes the mending of a store that has lost data.
type Restore struct {
	// Cause is emptied, replaced, evicted or expired_fires.
	Cause string `json:"cause"`
	// Stage is planning, windows, history or sweeping.
	Stage string `json:"stage"`
	// StartedAt is zero until an exposure worker has taken it up.
	StartedAt time.Time `json:"started_at,omitzero"`
	// Done of Total is how far the stage is: in users while sweeping, and otherwise in records.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
	// Withholding says that caps may still be missing, so Identity Match withholds packages that have a policy.
	Withholding bool `json:"withholding"`
}
