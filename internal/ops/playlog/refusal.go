package playlog

import (
	"fmt"
	"regexp"

	"example.com/capline/pkg/event"
)

// The reasons for which a row is refused, besides those of a pixel and [event.TooOld].
const (
	MalformedRow  event.Reason = "malformed_row"
	RowTooLong    event.Reason = "row_too_long"
	BadEncoding   event.Reason = "bad_encoding"
	BadTime       event.Reason = "bad_time"
	MissingZone   event.Reason = "missing_time_zone"
	AmbiguousTime event.Reason = "ambiguous_time"
	RoundedNumber event.Reason = "rounded_number"
	BadCount      event.Reason = "bad_count"
	UnknownEvent  event.Reason = "unknown_event"
)

func refuse(reason event.Reason, format string, args ...any) error {
	return &event.Rejection{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

// sealedToken matches a TMPX token. The shortest, with no identity, has 64 bytes: 86 characters.
var sealedToken = regexp.MustCompile(`[\w-]\.[\w-]{86}`)

// tokenPart matches what may be a token or a part of one. No word or host label is that long.
var tokenPart = regexp.MustCompile(`[\w-]{32,}`)

// withoutTokens makes a message safe to show. In a row whose cells have
// shifted, any cell that a message quotes may hold the token.
func withoutTokens(message string) string { return tokenPart.ReplaceAllString(message, "…") }

// Refusal is a row that was not imported. It holds no token.
type Refusal struct {
	// Line is where the row starts, counted from 1.
	Line   int64        `json:"line"`
	Reason event.Reason `json:"reason"`
	Detail string       `json:"detail"`
}
