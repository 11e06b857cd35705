package admin

import (
	"errors"
	"fmt"
	"net/http"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/policy"
)

func refuse(status int, field, format string, args ...any) *api.Error {
	return &api.Error{Status: status, Problem: api.Problem{Field: field, Message: fmt.Sprintf(format, args...)}}
}

// invalid refuses a request for one of its fields or parameters.
func invalid(field, format string, args ...any) *api.Error {
	return refuse(http.StatusBadRequest, field, format, args...)
}

func notFound(field, format string, args ...any) *api.Error {
	return refuse(http.StatusNotFound, field, format, args...)
}

// outageError is a failure on the server's side. The caller is told what happened, and only the log has the cause.
type outageError struct {
	what  string
	cause error
}

func (e *outageError) Error() string { return e.what + ": " + e.cause.Error() }
func (e *outageError) Unwrap() error { return e.cause }

// errorOf makes a 400 of a *policy.FieldError. Whatever is neither that nor an
// *Error comes from Kafka or Valkey, and is worth a retry.
func errorOf(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	if fault, ok := errors.AsType[*policy.FieldError](err); ok {
		return invalid(fault.Field, "%v", fault.Err)
	}
	what := "Valkey or Kafka could not be read"
	if outage, ok := errors.AsType[*outageError](err); ok {
		what = outage.what
	}
	return refuse(http.StatusServiceUnavailable, "", "%s: send the request again. If this lasts, run `capline doctor`; the log of policy-reeval has the cause", what)
}
