package admin

import (
	"errors"
	"fmt"
	"net/http"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/policy"
)

// invalid refuses a request for one of its fields or parameters.
func invalid(field, format string, args ...any) *api.Error {
	return &api.Error{Status: http.StatusBadRequest, Problem: api.Problem{Field: field, Message: fmt.Sprintf(format, args...)}}
}

func notFound(field, format string, args ...any) *api.Error {
	return &api.Error{Status: http.StatusNotFound, Problem: api.Problem{Field: field, Message: fmt.Sprintf(format, args...)}}
}

// errorOf makes a 400 of a *policy.FieldError. Whatever is neither that nor an
// *Error comes from Kafka or Valkey, and is worth a retry.
func errorOf(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	if fault, ok := errors.AsType[*policy.FieldError](err); ok {
		return invalid(fault.Field, "%v", fault.Err)
	}
	return &api.Error{Status: http.StatusServiceUnavailable, Problem: api.Problem{Message: err.Error()}}
}
