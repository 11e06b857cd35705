package api

import (
	"slices"
	"strings"

	"example.com/capline/pkg/policy"
)

// Role says what a token may do.
type Role string

// The roles. Each may do all that the one before it may.
const (
	// Read changes nothing.
	Read Role = "read"
	// Editor changes policies and packages, and builds tags.
	Editor Role = "edit"
	// Admin also erases, blocks, audits and repairs.
	Admin Role = "admin"
)

// Includes reports whether r is a role, and may do all that another may.
func (r Role) Includes(other Role) bool {
	order := []Role{Read, Editor, Admin}
	return slices.Contains(order, r) && slices.Index(order, r) >= slices.Index(order, other)
}

// Caller is whose token a request carries.
type Caller struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Prefixes, such as "acme:", limit the token to the labels that start with one. Without any it has all labels.
	Prefixes []string `json:"prefixes,omitempty"`
}

// Limited reports whether the caller has only some labels.
func (c Caller) Limited() bool { return len(c.Prefixes) > 0 }

// Has reports whether a label is one of the caller's.
func (c Caller) Has(label policy.Label) bool {
	return !c.Limited() || slices.ContainsFunc(c.Prefixes, func(prefix string) bool { return strings.HasPrefix(string(label), prefix) })
}

// Rights is a caller, and what it may do.
type Rights struct {
	Caller
	// Routes are those that it may call, as "METHOD /path".
	Routes []string `json:"routes"`
}
