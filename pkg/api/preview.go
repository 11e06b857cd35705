package api

import (
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// Preview is what some changes would do to Identity Match's answers if they were made now.
//
// It counts identities, each as in a request that carries it alone. An identity is capped by
// its entries, or by what is counted under per and strict, holds aside. One that
// another label holds for longer on the same packages is not affected. An
// identity counts under each effect that it has on any package.
type Preview struct {
	At       time.Time        `json:"at"`
	Revision catalog.Revision `json:"revision"`
	// Exact says that everyone was read. Otherwise the share Sampled of them was, UsersRead in all.
	Exact     bool    `json:"exact"`
	Sampled   float64 `json:"sampled"`
	UsersRead int64   `json:"users_read"`

	// Identities have an impression of a package that has or had a label which the changes touch.
	// With PerPerson they include those that are linked to such an identity.
	Identities Estimate `json:"identities"`
	// Changed identities have at least one of the four effects.
	Changed     Estimate `json:"changed"`
	NewlyCapped Estimate `json:"newly_capped"`
	Freed       Estimate `json:"freed"`
	Longer      Estimate `json:"longer"`
	Shorter     Estimate `json:"shorter"`
	// FewerOffers and MoreOffers stay eligible, and a strict policy changes how many packages one seller is offered for them.
	FewerOffers Estimate `json:"fewer_offers"`
	MoreOffers  Estimate `json:"more_offers"`
	// PerPerson and Strict say that a touched label has "per: individuals" or "strict", before or after.
	PerPerson bool `json:"per_individuals,omitempty"`
	Strict    bool `json:"strict,omitempty"`

	// Labels holds up to 100 of the LabelsTouched that cap someone, those that change most first.
	Labels        []LabelPreview `json:"labels"`
	LabelsTouched int            `json:"labels_touched"`

	// Descriptions has one item for each change of the request. A preview of a whole catalog has none.
	Descriptions []Description `json:"descriptions,omitempty"`
}

// Description says a policy or a package in words, before and after a change. It is empty where there is none.
type Description struct {
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// LabelPreview is how many identities one label's own policy caps.
type LabelPreview struct {
	Label  policy.Label `json:"fcap_key"`
	Before Estimate     `json:"capped_before"`
	After  Estimate     `json:"capped_after"`
}

// Estimate is a number of identities. From a sample, the true number is within
// Margin of it at least 19 times in 20; otherwise Margin is zero.
type Estimate struct {
	Value  int64 `json:"value"`
	Margin int64 `json:"margin"`
}
