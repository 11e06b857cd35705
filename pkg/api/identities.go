package api

import (
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

// IdentitiesRequest is the body of a request to inspect, erase, block or
// unblock. Identities never go in a URL, which proxies log.
type IdentitiesRequest struct {
	// Identities are tokens such as "rampid:abc", addresses such as "hashed_email:sam@example.com", or keys.
	Identities []string `json:"identities"`
	// Seller is the one that sends them. A publisher_first_party id needs it.
	Seller string `json:"seller_agent_url,omitempty"`
}

// Erased is the answer to an erasure.
type Erased struct {
	Revision catalog.Revision `json:"revision"`
	// Identities is the number of distinct keys.
	Identities int `json:"identities"`
	// Impressions is how many they are taken off.
	Impressions int `json:"impressions"`
	// Inexact says that the workers were behind or the logs could not be read. Impressions may then be
	// low, and the erasure also covers the next ten minutes, in case a waiting impression is dated ahead.
	Inexact bool `json:"inexact,omitempty"`
	// Swept says that their logs and cap state are gone. Otherwise they will
	// be once the swept revision has reached Revision.
	Swept bool `json:"swept"`
	// DryRun says that nothing was erased, and that the counts are of what would be.
	DryRun bool `json:"dry_run,omitempty"`
	// Found is the named identities and then the linked ones. Only a dry run and an erasure with linked identities have it.
	Found []FoundIdentity `json:"found,omitempty"`
}

// MaxOwnLinks is the most links that an identity can have and still be taken for one person's when erasing.
// It is twice what an impression can carry, and far below the number at which an identity is blocked.
const MaxOwnLinks = 2 * identity.MaxPerImpression

// FoundIdentity is one that an erasure names, or that has arrived on one impression with such a one.
type FoundIdentity struct {
	Key         identity.Key `json:"key"`
	Named       bool         `json:"named"`
	Impressions int          `json:"impressions"`
	// Links is how many identities it has arrived with. OtherLinks of them are not among those found, and may be someone else's.
	Links      int `json:"links"`
	OtherLinks int `json:"other_links"`
	// Shared says that it has more than MaxOwnLinks. It is erased only if it is named, and its links are not followed.
	Shared bool `json:"shared"`
	// Erased says that the erasure takes it, or would.
	Erased bool `json:"erased"`
}

// Blocked is the answer to a block.
type Blocked struct {
	Outcome
	// Identities is the number of keys that were not blocked before.
	Identities int `json:"identities"`
	// Impressions is how many they are taken off.
	Impressions int `json:"impressions"`
}

// Unblocked is the answer to an unblock.
type Unblocked struct {
	Outcome
	// Identities is the number of keys that were blocked.
	Identities int `json:"identities"`
}

// Block is an identity that counts as never sent.
type Block struct {
	Key identity.Key `json:"key"`
	At  time.Time    `json:"blocked_at"`
	// Cause is empty for an operator's block.
	Cause catalog.Cause `json:"cause,omitempty"`
}

// BlockPage is some of the blocks in force, in the order of their keys.
type BlockPage struct {
	Revision catalog.Revision `json:"revision"`
	Blocks   []Block          `json:"blocks"`
	// Total is how many there are, on all pages.
	Total int `json:"total"`
	// Next is the parameter "after" of the next page, if there is one.
	Next string `json:"next,omitempty"`
}
