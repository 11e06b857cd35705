package api

import (
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Inspection says why a user is capped, or not. The user is the identities
// that were asked about, taken as one request to Identity Match would carry them.
type Inspection struct {
	At       time.Time        `json:"at"`
	Revision catalog.Revision `json:"revision"`
	// Identities holds those that were asked about, and then the linked ones that the rest mentions.
	Identities []Identity `json:"identities"`
	// Labels holds each label of the user's impressions, and under per of their linked identities', the capped ones first.
	Labels []Standing `json:"labels"`
	// Impressions is the newest of ImpressionsTotal, newest first.
	Impressions      []Impression `json:"impressions"`
	ImpressionsTotal int          `json:"impressions_total"`
	// Reused is the newest of the user's impressions that do not count because their token was reused.
	Reused []Impression `json:"reused,omitempty"`
	Stored Stored       `json:"stored"`
	// Notes are sentences about whatever is unusual.
	Notes []string `json:"notes"`
}

// Number names an identity within one Inspection: its place in Identities, from 1. Sentences write it as #1.
type Number int

// Identity is one that was asked about, or is linked to one by an impression that carried both.
type Identity struct {
	Number Number       `json:"number"`
	Key    identity.Key `json:"key"`
	// Asked is its place in the question, from 1, or zero for a linked identity.
	Asked       int `json:"asked,omitempty"`
	Impressions int `json:"impressions"`
	// ErasedAt is the time up to which its impressions are forgotten.
	ErasedAt time.Time `json:"erased_at,omitzero"`
	// BlockedAt is set while it is blocked.
	BlockedAt time.Time `json:"blocked_at,omitzero"`
}

// State is how a user stands on a label.
type State string

// The states.
const (
	// Capped has reached the maximum.
	Capped State = "capped"
	// CoolingDown is capped by the cooldown, for at least as long as by the maximum.
	CoolingDown State = "cooldown"
	Free        State = "free"
	Paused      State = "paused"
	NoPolicy    State = "no_policy"
)

// Standing is a user's position on one label.
type Standing struct {
	Label  policy.Label   `json:"fcap_key"`
	Policy *policy.Policy `json:"policy,omitempty"`
	// Description says Policy in words.
	Description string `json:"policy_description,omitempty"`
	State       State  `json:"state"`
	// Count is the impressions in the window, or all that are remembered if there is no maximum.
	Count int `json:"count"`
	// Linked is how many of Count carried no identity that was asked about, and count through one that is linked.
	Linked      int       `json:"count_linked"`
	WindowStart time.Time `json:"window_start,omitzero"`
	// Left is set under a strict policy: the most of the label's packages that an answer offers, holds aside.
	Left *int `json:"offers_left,omitempty"`
	// Until is when the cap lifts, if no more impressions come. Under a paused policy it is when it would.
	Until time.Time `json:"capped_until,omitzero"`
	// CappedBy is the time of the impression that decides Until.
	CappedBy time.Time `json:"capped_by,omitzero"`
	// StoredAgrees says that cap state is right for all of the label's packages.
	StoredAgrees bool   `json:"stored_agrees"`
	Explanation  string `json:"explanation"`
}

// Impression is one point of a user's timeline.
type Impression struct {
	At time.Time `json:"at"`
	// Ref is nil for a package that was never registered: logs hold only a hash of its name.
	*catalog.Ref
	Identities []Number       `json:"identities"`
	Labels     []policy.Label `json:"fcap_keys"`
	// Counts holds the labels in whose window it is.
	Counts []policy.Label `json:"counts_toward"`
}

// Stored compares the cap state of the identities that were asked about with the rule.
type Stored struct {
	Agrees  bool `json:"agrees"`
	Entries int  `json:"entries"`
	// Differences holds the first of Wrong entries.
	Wrong       int          `json:"entries_wrong"`
	Differences []Difference `json:"differences"`
}

// Difference is an entry that is not as the rule says. A zero time is no entry.
// Where cap state is stored by label, Field is a label.
type Difference struct {
	Identity Number        `json:"identity"`
	Field    catalog.Field `json:"field"`
	Stored   time.Time     `json:"stored_until,omitzero"`
	Expected time.Time     `json:"expected_until,omitzero"`
}
