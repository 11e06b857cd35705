package api

import (
	"example.com/capline/pkg/catalog"
)

// UnknownSeller stands for all sellers that have no registered package.
const UnknownSeller = "unknown"

// Tallies say, by seller, what did not count toward a cap.
type Tallies struct {
	// From and To are the first and the last day, in UTC. An event is in the day on which it was read.
	From Date `json:"from"`
	To   Date `json:"to"`
	// Sellers and Unregistered have the most events first.
	Sellers []SellerTally `json:"sellers"`
	// Unregistered holds the first MaxUnregistered of UnregisteredTotal packages that have had events, and are still not registered.
	Unregistered      []UnregisteredPackage `json:"unregistered_packages"`
	UnregisteredTotal int                   `json:"unregistered_packages_total"`
}

// MaxUnregistered is the most packages that Tallies lists.
const MaxUnregistered = 500

// SellerTally is one seller's figures, for all of its packages.
type SellerTally struct {
	// Seller is a canonical URL, or UnknownSeller.
	Seller string `json:"seller_agent_url"`
	// Events is all that the workers read, whatever became of them.
	Events       int64 `json:"events"`
	Duplicates   int64 `json:"duplicates"`
	ReusedTokens int64 `json:"reused_tokens"`
	ContextOnly  int64 `json:"context_only"`
	DeadLetters  int64 `json:"dead_letters"`
	// Unregistered events were of a package that was not registered then. They may be in another figure too.
	Unregistered int64 `json:"unregistered"`
	// Unusable counts, by type, the identities that Identity Match could not use.
	Unusable map[string]int64 `json:"unusable_identities,omitempty"`
}

// UnregisteredPackage is a package that events have named, and the catalog never had.
type UnregisteredPackage struct {
	catalog.Ref
	Events int64 `json:"events"`
	// Near is the registered package that was probably meant, if any.
	Near *catalog.Ref `json:"near,omitempty"`
}
