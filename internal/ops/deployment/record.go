// Package deployment keeps the record of what a deployment is, and of what its stores hold.
//
// Each shard of each store has a copy of one [Record]. It names the owner, the [Settings] that all
// programs act on, the servers that it was written to, and the [Position] up to which they are
// complete. A [Survey] holds the copies against the servers as they are now, and so finds a loss.
// Package restore writes the record and mends the loss.
//
// The settings also travel with every committed offset, so they outlive the stores, and a program
// without a store can read them.
package deployment

import (
	"encoding/json"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/catalog"
)

const (
	recordName = "capline:record"
	// recordVersion must grow with a field that an older program may not ignore. That program then refuses the record.
	recordVersion = 1
)

// blank fills the slots of a cluster that have no copy of the record. Slots
// can move to another shard, and a blank that is missing shows that one was emptied.
var blank = []byte("{}")

// Record is what a store says about itself.
type Record struct {
	V int `json:"v"`
	// Owner is the deployment's topic prefix.
	Owner string `json:"owner"`
	// Sequence grows with each write.
	Sequence int64    `json:"sequence"`
	Settings Recorded `json:"settings"`
	// Complete stays where it is during a restore.
	Complete Position `json:"complete"`
	// Restore is nil unless one is under way. LastLoss is the ID of the latest that mended a loss.
	Restore  *Restore `json:"restore,omitempty"`
	LastLoss int64    `json:"last_loss,omitempty"`
	Recheck  *Recheck `json:"recheck,omitempty"`

	// The rest differs from store to store.

	// Servers are those that Complete holds for, and Slots is a hash of which had which.
	Servers []Server `json:"servers"`
	Slots   uint64   `json:"slots"`
	// Reported is a loss that the servers do not show.
	Reported Cause `json:"reported,omitempty"`
}

func (r *Record) encode() []byte {
	data, _ := json.Marshal(r) // No field can fail.
	return data
}

// Server is a store.Shard, as it was when a record was written.
type Server struct {
	ID      string `json:"id"`
	Started int64  `json:"started,omitempty"`
	Evicted int64  `json:"evicted,omitempty"`
}

// Position is a place in the topics, all before which has reached the logs and
// cap state. The zero Position says that nothing can be relied on.
type Position struct {
	// Sequence is that of the record which first had it.
	Sequence  int64            `json:"sequence"`
	Exposures map[int32]int64  `json:"exposures"`
	Swept     catalog.Revision `json:"swept"`
	// Settings is the Serial of those that then held.
	Settings int64 `json:"settings"`
}

// IsZero reports whether nothing can be relied on.
func (p Position) IsZero() bool { return p.Sequence == 0 }

// Cause is why a restore began.
type Cause string

const (
	Emptied      Cause = "emptied"       // A copy of the record is gone.
	Replaced     Cause = "replaced"      // A server restarted, or another took its place.
	Evicted      Cause = "evicted"       // A server dropped keys to make room.
	ExpiredFires Cause = "expired_fires" // Kafka deleted cap fires before they were read.

	// These are no loss.
	Rechecked   Cause = "recheck"
	NewSettings Cause = "new_settings"
	NewLayout   Cause = "new_layout"
)

// Losses lists the causes that are a loss.
func Losses() []Cause { return []Cause{Emptied, Replaced, Evicted, ExpiredFires} }

// Stage is a step of a restore. They come in this order, and only the last is never left out.
type Stage string

const (
	Planning Stage = "planning"
	Windows  Stage = "windows" // Counts what the active policies' windows need.
	History  Stage = "history" // Counts what is older.
	Sweeping Stage = "sweeping"
)

// Restore is the work that makes the stores complete again.
type Restore struct {
	// ID is the Sequence of the record that began it.
	ID    int64     `json:"id"`
	Cause Cause     `json:"cause"`
	Began time.Time `json:"began"`
	Stage Stage     `json:"stage"`
	// Count says that exposures must be counted again. Otherwise the logs are whole, and a sweep is enough.
	Count bool `json:"count"`
	// Withhold says that caps may be missing.
	Withhold bool `json:"withhold"`

	// Ranges holds what each stage counts.
	Ranges map[Stage]kafka.Ranges `json:"ranges,omitempty"`
	// Everyone says that the sweep reads every user, and SweepFirst that caps may be missing until it has ended.
	Everyone   bool `json:"everyone,omitempty"`
	SweepFirst bool `json:"sweep_first,omitempty"`
	// Done of Total is how far the stage is, in records or in users.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// MendsLoss reports whether there is a restore, and data is known to be missing until it ends.
func (r *Restore) MendsLoss() bool {
	return r != nil && r.Cause != Rechecked && r.Cause != NewSettings && r.Cause != NewLayout
}

// Recheck is a restore that is due later. A primary that was replaced can go
// on acknowledging writes for a while, from workers that have not heard of that.
type Recheck struct {
	Due  time.Time `json:"due"`
	From Position  `json:"from"`
}
