package event

import "fmt"

// Reason is a short, fixed name for why a record was rejected. Metrics and
// dead letters are grouped by it.
type Reason string

// The reasons that this package gives.
const (
	Malformed      Reason = "malformed"
	TooLarge       Reason = "too_large"
	UnknownVersion Reason = "unknown_version"
	InvalidField   Reason = "invalid_field"
	TooOld         Reason = "too_old"
	InFuture       Reason = "in_future"
)

// Reasons lists the reasons that this package gives.
func Reasons() []Reason {
	return []Reason{Malformed, TooLarge, UnknownVersion, InvalidField, TooOld, InFuture}
}

// Rejection says why a record can never succeed. It holds no token.
type Rejection struct {
	Reason Reason
	Detail string
}

func (r *Rejection) Error() string { return string(r.Reason) + ": " + r.Detail }

func invalid(field string, err error) *Rejection {
	return &Rejection{InvalidField, fmt.Sprintf("%s: %v", field, err)}
}
