package api

import (
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// FileVersion is the version of a File's format. A file without one has this one.
const FileVersion = 1

// File is a whole catalog.
type File struct {
	Version  int               `json:"version"`
	Policies []Policy          `json:"policies"`
	Packages []catalog.Package `json:"packages"`
}

// Policy is a policy with its label.
type Policy struct {
	Label policy.Label `json:"fcap_key" doc:"The label whose impressions the policy limits."`
	policy.Policy
}

// Put is the change that stores p.
func (p Policy) Put() catalog.Change {
	return catalog.Change{Kind: catalog.PutPolicy, Label: p.Label, Policy: p.Policy}
}

// MaxPageSize is the most items on one page of a list.
const MaxPageSize = 10_000

// PolicyPage is part of the list of policies, in the order of their labels.
type PolicyPage struct {
	Revision catalog.Revision `json:"revision"`
	Policies []Policy         `json:"policies"`
	// Descriptions says each of Policies in words.
	Descriptions map[policy.Label]string `json:"descriptions"`
	// Total is how many pass the filters, on all pages.
	Total int `json:"total"`
	// Next is the parameter "after" of the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// PackagePage is part of the list of packages, by seller and then id.
type PackagePage struct {
	Revision catalog.Revision  `json:"revision"`
	Packages []catalog.Package `json:"packages"`
	// Total is how many pass the filters, on all pages.
	Total int `json:"total"`
	// Next is the parameter "after" of the next page, if there is one.
	Next string `json:"next,omitempty"`
}
