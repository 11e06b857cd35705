package api

import (
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// Report sums up the impressions that had a label at their time, without duplicates or reused tokens.
type Report struct {
	Label  policy.Label   `json:"fcap_key"`
	Policy *policy.Policy `json:"policy,omitempty"`
	// Description says Policy in words.
	Description string           `json:"policy_description,omitempty"`
	At          time.Time        `json:"at"`
	Revision    catalog.Revision `json:"revision"`
	// From and To are the first and the last day, in TimeZone, which is the policy's.
	From     Date   `json:"from"`
	To       Date   `json:"to"`
	TimeZone string `json:"time_zone"`

	Delivery
	// Reached counts identities, and PeopleReached the people to whom they belong.
	Reached       int64 `json:"identities_reached"`
	PeopleReached int64 `json:"people_reached"`
	// CappedNow is the identities that the label's policy caps at At, whatever the days.
	CappedNow int64       `json:"identities_capped"`
	Frequency []Frequency `json:"frequency"`

	// Sellers and Packages have the most impressions first. Days runs from the first with an impression to the last.
	Sellers  []SellerDelivery  `json:"sellers"`
	Packages []PackageDelivery `json:"packages"`
	Days     []DayDelivery     `json:"days"`
	// Tallies is for the sellers that have ever had the label. It covers all of their packages, and its days are in UTC.
	Tallies []SellerTally `json:"tallies"`
	// Rows is by day and then package. It is there only if the request asked for it.
	Rows []Row `json:"rows,omitempty"`
	// Notes are sentences that say what the figures mean.
	Notes []string `json:"notes"`
}

// Delivery counts some impressions.
type Delivery struct {
	Impressions int64 `json:"impressions"`
	// ContextOnly ones had no identity.
	ContextOnly int64 `json:"context_only"`
	// Over ones came while an earlier impression had one of their identities capped, under the policy of their time.
	Over int64 `json:"over_delivered"`
	// OverPeople ones came when their identities and the linked ones, taken together, had none left. They include Over.
	OverPeople int64 `json:"over_delivered_people"`
	// Late ones are those of OverPeople that a seller is to blame for: Identity Match
	// was already refusing them at the earliest time at which the seller can have asked.
	Late int64 `json:"over_delivered_late"`
}

// Plus adds two deliveries.
func (d Delivery) Plus(other Delivery) Delivery {
	return Delivery{d.Impressions + other.Impressions, d.ContextOnly + other.ContextOnly, d.Over + other.Over, d.OverPeople + other.OverPeople, d.Late + other.Late}
}

// Frequency is how many identities, and how many people, had From to To impressions.
type Frequency struct {
	From       int   `json:"from"`
	To         int   `json:"to"`
	Identities int64 `json:"identities"`
	People     int64 `json:"people"`
}

// SellerDelivery is one seller's.
type SellerDelivery struct {
	Seller seller.URL `json:"seller_agent_url"`
	Delivery
}

// PackageDelivery is one package's.
type PackageDelivery struct {
	catalog.Ref
	Delivery
}

// DayDelivery is one day's.
type DayDelivery struct {
	Day Date `json:"day"`
	Delivery
}

// Row is one package's delivery on one day.
type Row struct {
	Day Date `json:"day"`
	PackageDelivery
}

// Scope says what to report on.
type Scope struct {
	Label policy.Label
	// From and To are days in the policy's time zone, both included. Nil is as far as the logs go.
	From, To *Date
	// Rows asks for Report.Rows.
	Rows bool
}

// MaxRows is the most Rows in a report: about 50 MB of JSON.
const MaxRows = 250_000
