package api

import (
	"strings"

	"example.com/capline/pkg/catalog"
)

// Problem is one thing that is wrong with a request.
type Problem struct {
	// Field is a parameter, or a path in the body such as "packages[3].fcap_keys".
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// String gives the field and the message.
func (p Problem) String() string {
	if p.Field == "" {
		return p.Message
	}
	return p.Field + ": " + p.Message
}

// Error is the body of every response but a 2xx.
type Error struct {
	Status int `json:"-"`
	Problem
	// More holds the next problems of a request that has several.
	More []Problem `json:"more,omitempty"`
	// Present is set in a 412 for one policy or package, unless that was deleted.
	Present *Present `json:"present,omitempty"`
}

// Present is the policy or the package that a refused change would have replaced.
type Present struct {
	ETag    string           `json:"etag"`
	Policy  *Policy          `json:"policy,omitempty"`
	Package *catalog.Package `json:"package,omitempty"`
}

// Error gives one problem on each line.
func (e *Error) Error() string {
	lines := []string{e.String()}
	for _, p := range e.More {
		lines = append(lines, p.String())
	}
	return strings.Join(lines, "\n")
}
