package admin

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"example.com/capline/pkg/policy"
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
}

func (e *Error) Error() string {
	lines := []string{e.String()}
	for _, p := range e.More {
		lines = append(lines, p.String())
	}
	return strings.Join(lines, "\n")
}

// invalid refuses a request for one of its fields or parameters.
func invalid(field, format string, args ...any) *Error {
	return &Error{Status: http.StatusBadRequest, Problem: Problem{field, fmt.Sprintf(format, args...)}}
}

func notFound(field, format string, args ...any) *Error {
	return &Error{Status: http.StatusNotFound, Problem: Problem{field, fmt.Sprintf(format, args...)}}
}

// errorOf makes a 400 of a *policy.FieldError. Whatever is neither that nor an
// *Error comes from Kafka or Valkey, and is worth a retry.
func errorOf(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	if fault, ok := errors.AsType[*policy.FieldError](err); ok {
		return invalid(fault.Field, "%v", fault.Err)
	}
	return &Error{Status: http.StatusServiceUnavailable, Problem: Problem{Message: err.Error()}}
}
