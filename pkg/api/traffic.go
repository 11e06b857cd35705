package api

import "time"

// Overview is the last minutes of traffic.
type Overview struct {
	// Rates are oldest first.
	Rates []Rate `json:"rates"`
	Lags  []Lag  `json:"lags"`
	// Refusals are most frequent first.
	Refusals []Refusal `json:"refusals"`
	// Instances is how many instances of ingest were read last time.
	Instances int `json:"ingest_instances"`
	// KafkaProblem and IngestProblem say why some of the latest figures are missing.
	KafkaProblem  string `json:"kafka_problem,omitempty"`
	IngestProblem string `json:"ingest_problem,omitempty"`
}

// Rate is events a second, in the interval that ended At.
type Rate struct {
	At time.Time `json:"at"`
	// Accepted is whatever reached the exposures topic: pixels, imports and other producers' events.
	Accepted float64 `json:"accepted"`
	Refused  float64 `json:"refused"`
}

// Lag is how far a worker is behind its topic.
type Lag struct {
	Program string `json:"program"`
	Records int64  `json:"records"`
	// Seconds is how long the oldest record has waited, at least. It is zero
	// below three seconds, and stops growing at five minutes.
	Seconds float64 `json:"seconds"`
}

// Refusal counts the pixels of one seller that were refused for one reason.
type Refusal struct {
	Cause
	// Recent are those within Overview.Rates. Total are those since the instances of ingest started.
	Recent int64 `json:"recent"`
	Total  int64 `json:"total"`
}

// Cause is why pixels were refused, and whose they were.
type Cause struct {
	Reason string `json:"reason"`
	// Seller is "other" for one that is not registered and has not sent a valid signature.
	Seller string `json:"seller"`
}
