package api

import (
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/seller"
)

// PixelTools says what the API can do with its settings.
type PixelTools struct {
	PixelURL string `json:"pixel_url,omitempty"`
	// TagProblem and CheckProblem name the settings that are missing.
	TagProblem   string `json:"tag_problem,omitempty"`
	CheckProblem string `json:"check_problem,omitempty"`
}

// TagRequest asks for a package's tracking URL.
type TagRequest struct {
	// Ref covers all of the seller's packages if it has no id.
	catalog.Ref
	// Dialect is the text of a pixel.Dialect.
	Dialect  string `json:"dialect,omitempty"`
	PixelURL string `json:"pixel_url,omitempty"`
}

// Tag is a tracking URL.
type Tag struct {
	URL string `json:"url"`
	// Registered says that the catalog has the package, or any of the seller's for a tag that covers all.
	Registered bool `json:"registered"`
}

// CheckRequest holds a pixel's URL, which stays out of the request's own.
type CheckRequest struct {
	URL string `json:"url"`
}

// Verdict is what ingest would answer, what it would publish, and what would become of that.
type Verdict struct {
	Status int    `json:"status"`
	Result string `json:"result"`
	Fate   Fate   `json:"fate"`
	Why    string `json:"why"`
	// Notes say what else is wrong or unusual.
	Notes        []string          `json:"notes,omitempty"`
	Seller       seller.URL        `json:"seller_agent_url,omitempty"`
	Package      catalog.PackageID `json:"package_id,omitempty"`
	ImpressionID string            `json:"impression_id,omitempty"`
	Identities   []identity.Key    `json:"identities,omitempty"`
	Country      string            `json:"country,omitempty"`
}

// Fate is what becomes of a pixel.
type Fate string

// The fates. Only FateCounts counts toward a cap.
const (
	FateCounts       Fate = "counts"
	FateRefused      Fate = "refused"
	FateContextOnly  Fate = "context_only"
	FateUnregistered Fate = "unregistered"
	FateNoPolicy     Fate = "no_policy"
	FateDuplicate    Fate = "duplicate"
	FateReusedToken  Fate = "reused_token"
	FateBlocked      Fate = "blocked"
	FateDeadLetter   Fate = "dead_letter"
	// FateUnknown says that the catalog or the logs could not be looked at.
	FateUnknown Fate = "unknown"
)

// WhyContextOnly explains FateContextOnly.
const WhyContextOnly = "it has no token, or no usable identity in it: it counts as delivery and caps nobody"

// OutlookRequest is an exposure that is not published: a pixel that the caller has opened.
type OutlookRequest struct {
	catalog.Ref
	At           time.Time      `json:"at"`
	ImpressionID string         `json:"impression_id"`
	Identities   []identity.Key `json:"identities,omitempty"`
	Nonce        string         `json:"nonce,omitempty"`
}

// Outlook is what the catalog and the logs would make of an exposure.
type Outlook struct {
	Fate  Fate     `json:"fate"`
	Why   string   `json:"why"`
	Notes []string `json:"notes,omitempty"`
	// PlayWindowSeconds is the package's at the exposure's time, or zero.
	PlayWindowSeconds int64 `json:"play_window_seconds,omitempty"`
}
