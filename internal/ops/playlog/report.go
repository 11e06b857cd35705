package playlog

import (
	"time"

	"example.com/capline/pkg/event"
)

// Report says what became of a file's rows.
type Report struct {
	// Imported counts the rows that the Publisher has acknowledged.
	Imported int64 `json:"imported"`
	// ContextOnly counts the imported rows that have no identity, and so cap nobody.
	ContextOnly int64 `json:"context_only"`
	// DerivedIDs counts the imported rows that got their id from their content.
	DerivedIDs int64 `json:"derived_ids"`
	// Earliest and Latest are the times of the imported rows.
	Earliest time.Time `json:"earliest,omitzero"`
	Latest   time.Time `json:"latest,omitzero"`
	// Skipped counts titles, totals, comments and repeated headers.
	Skipped int64 `json:"skipped_lines"`
	// Refused is the sum of Reasons.
	Refused int64                  `json:"refused"`
	Reasons map[event.Reason]int64 `json:"refused_by_reason"`
}

func (r *Report) addImported(b *batch) {
	r.Imported += int64(len(b.exposures))
	r.DerivedIDs += b.derivedIDs
	for i := range b.exposures {
		e := &b.exposures[i]
		if len(e.Identities) == 0 {
			r.ContextOnly++
		}
		at := time.UnixMilli(e.At).UTC()
		if r.Earliest.IsZero() || at.Before(r.Earliest) {
			r.Earliest = at
		}
		if at.After(r.Latest) {
			r.Latest = at
		}
	}
}

func (r *Report) addRefusal(refusal Refusal) {
	r.Refused++
	r.Reasons[refusal.Reason]++
}
