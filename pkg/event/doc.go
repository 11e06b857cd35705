// Package event encodes and decodes the records of Capline's topics. It does no I/O.
//
// Capline writes MessagePack maps, and reads those or JSON. Unknown fields are
// ignored. A record that can never be used gives a [*Rejection]. Each event
// has a JSON Schema in the repository's schemas folder.
package event

import (
	"fmt"
	"time"
)

// Version is the "v" of every event that this release writes and reads.
const Version = 1

// MaxSize is the most bytes in one event. The largest real one is a pixel with a 16 kB URL.
const MaxSize = 256 << 10

// MaxClockSkew is how far in the future a time may be.
const MaxClockSkew = time.Minute

// lastSecond is the end of the year 9999. Not far beyond it a time does not fit
// a log, and further on Valkey refuses it as an expiry, which would stall a worker.
const lastSecond = 253402300799

// Format is how a record's value is encoded.
type Format uint8

// The formats.
const (
	MessagePack Format = iota
	JSON
)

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
