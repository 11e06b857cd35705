package api

import (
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

// Verdict is what ingest would answer, and what it would publish.
type Verdict struct {
	Status       int               `json:"status"`
	Result       string            `json:"result"`
	Why          string            `json:"why"`
	Seller       seller.URL        `json:"seller_agent_url,omitempty"`
	Package      catalog.PackageID `json:"package_id,omitempty"`
	ImpressionID string            `json:"impression_id,omitempty"`
	Identities   []identity.Key    `json:"identities,omitempty"`
	Country      string            `json:"country,omitempty"`
}
