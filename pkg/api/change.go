package api

import (
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// Outcome is the answer to a request for a change.
type Outcome struct {
	// Revision is one that holds what was asked for.
	Revision catalog.Revision `json:"revision"`
	// Changed is false when the catalog already said so, and nothing was written.
	Changed bool `json:"changed"`
}

// Change is a catalog.Change as the API shows it. Its Kind says which other fields it has.
type Change struct {
	Kind catalog.Kind `json:"kind"`
	// Label and Ref name what was put or deleted.
	Label policy.Label `json:"fcap_key,omitempty"`
	*catalog.Ref
	Policy  *Policy          `json:"policy,omitempty"`
	Package *catalog.Package `json:"package,omitempty"`
	// Identities is how many were erased, blocked or unblocked. The history never says which.
	Identities int `json:"identities,omitempty"`
	// Cause is set on a block that no operator asked for.
	Cause catalog.Cause `json:"cause,omitempty"`
}

// PastChange is a change that was made.
type PastChange struct {
	Revision catalog.Revision `json:"revision"`
	At       time.Time        `json:"at"`
	// By is the name of the token that made it. Capline's own changes have none, nor have those of release 0.1.0.
	By string `json:"by,omitempty"`
	Edit
	// Description says its policy or package in words.
	Description Description `json:"description,omitzero"`
}

// HistoryPage is part of the history, newest first.
type HistoryPage struct {
	Revision catalog.Revision `json:"revision"`
	Changes  []PastChange     `json:"changes"`
	// Next is the parameter "before" of the next page, if there may be one.
	Next catalog.Revision `json:"next,omitempty"`
}

// Applied is the answer to applying a catalog.
type Applied struct {
	Outcome
	// Edits are what was done, or after a dry run what would be.
	Edits []Edit `json:"edits"`
	// Unlisted counts the policies and packages that prune would have deleted.
	Unlisted int `json:"unlisted"`
}

// Edit is a change, and what it replaces or deletes.
type Edit struct {
	Change
	OldPolicy  *Policy          `json:"old_policy,omitempty"`
	OldPackage *catalog.Package `json:"old_package,omitempty"`
}
