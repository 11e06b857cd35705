// Package exposure keeps each identity's impressions and evaluates caps on them.
//
// An [Impression] goes into the log of every identity that it carries.
// Logs.Append writes impressions, and Logs.Read returns a [History]: the logs of
// some identities, and of those that they have arrived with. An [Evaluator]
// applies a catalog's policies to a history.
//
// These are the types that Capline's own programs use. Package tracker puts them together.
package exposure

import (
	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/event"
)

type (
	// Impression is what a log remembers of an exposure: At, ID, Package and Identities.
	Impression = logformat.Impression
	// Outcome says what became of an impression that was appended.
	Outcome = logformat.Outcome
	// Config has the Retention, the ReplayWindow and a clock, Now. Its zero value is the
	// defaults. It must be the same for all who share a store.
	Config = logstore.Config
	// Store is the part of store.Store that logs need.
	Store = logstore.Store
	// Logs is the exposure logs in a store. It is safe for concurrent use, also by many processes.
	Logs = logstore.Logs
	// History is some identities' logs, as they were when read.
	History = logformat.History
	// Evaluator finds the caps that a History calls for. Call Use, and then Evaluate.
	Evaluator = evaluate.Evaluator
	// Caps is what an Evaluator found. Its method Of gives one identity's.
	Caps = evaluate.Caps
)

// The outcomes.
const (
	Counted     = logformat.Counted     // It was not known before.
	Duplicate   = logformat.Duplicate   // It was.
	ReusedToken = logformat.ReusedToken // It came too long after the first impression with its token.
	ContextOnly = logformat.ContextOnly // It has no identity.
	Unreadable  = logformat.Unreadable  // One of its logs cannot be read, so it is only in the others.
)

// MaxImpressions is how many of an identity's newest impressions its log keeps.
const MaxImpressions = logformat.MaxImpressions

// ImpressionOf reduces a valid exposure to what is stored.
func ImpressionOf(e *event.Exposure) Impression { return logformat.ImpressionOf(e) }

// NewLogs returns the logs that are kept in a store.
func NewLogs(s Store, config Config) *Logs { return logstore.New(s, config) }
