package playlog

import (
	"time"

	"example.com/capline/pkg/event"
)

// Omission is why a well-formed row is no impression.
type Omission string

// The omissions.
const (
	NotPicked  Omission = "not_picked"
	OtherEvent Omission = "other_event"
	ZeroCount  Omission = "zero_count"
	NotAPixel  Omission = "not_a_pixel"
	Ignored    Omission = "ignored"
	Answered   Omission = "answered"
	Redirected Omission = "redirected"
)

// Explain says in a few words what such rows are.
func (o Omission) Explain() string {
	return map[Omission]string{
		NotPicked:  "do not match --where",
		OtherEvent: "name another event than an impression",
		ZeroCount:  "have a count of 0",
		NotAPixel:  "are requests for something else",
		Ignored:    "are prefetches, or neither GET nor POST",
		Answered:   "have no id and got a 2xx, so ingest has counted them; if another server answered, give --without-ingest",
		Redirected: "have no id and got a redirect, so the request that followed counts",
	}[o]
}

// Report says what became of a file's rows.
type Report struct {
	// Rows counts those that were imported, left out or refused.
	Rows int64 `json:"rows"`
	// Imported counts the impressions that the Publisher has acknowledged.
	Imported int64 `json:"imported"`
	// ContextOnly counts the imported impressions that have no identity, and so cap nobody.
	ContextOnly int64 `json:"context_only"`
	// DerivedIDs counts the imported impressions that got their id from their content.
	DerivedIDs int64 `json:"derived_ids"`
	// Earliest and Latest are the times of the imported rows.
	Earliest time.Time `json:"earliest,omitzero"`
	Latest   time.Time `json:"latest,omitzero"`
	// Skipped counts titles, totals, comments and repeated headers.
	Skipped int64 `json:"skipped_lines"`
	// LeftOut counts the rows that are no impression.
	LeftOut map[Omission]int64 `json:"left_out"`
	// Refused is the sum of Reasons.
	Refused int64                  `json:"refused"`
	Reasons map[event.Reason]int64 `json:"refused_by_reason"`
}

func newReport() Report {
	return Report{LeftOut: map[Omission]int64{}, Reasons: map[event.Reason]int64{}}
}

func (r *Report) addImported(exposures []event.Exposure, derivedIDs int64) {
	r.Imported += int64(len(exposures))
	r.DerivedIDs += derivedIDs
	for i := range exposures {
		if len(exposures[i].Identities) == 0 {
			r.ContextOnly++
		}
		r.addTime(time.UnixMilli(exposures[i].At).UTC())
	}
}

func (r *Report) addTime(at time.Time) {
	if r.Earliest.IsZero() || at.Before(r.Earliest) {
		r.Earliest = at
	}
	if at.After(r.Latest) {
		r.Latest = at
	}
}

// add takes in the report of a batch.
func (r *Report) add(part *Report) {
	r.Rows += part.Rows
	r.Imported += part.Imported
	r.ContextOnly += part.ContextOnly
	r.DerivedIDs += part.DerivedIDs
	r.Refused += part.Refused
	if part.Imported > 0 {
		r.addTime(part.Earliest)
		r.addTime(part.Latest)
	}
	for omission, n := range part.LeftOut {
		r.LeftOut[omission] += n
	}
	for reason, n := range part.Reasons {
		r.Reasons[reason] += n
	}
}
