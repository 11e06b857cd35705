// Package pixel turns a tracking pixel into an exposure, or says why it cannot
// count. It does no I/O.
//
// [ParseURL] finds a pixel's [Values] in a URL, however that was bent on the
// way. A [Reader] checks them, opens the token, and returns the exposure. Every
// way in which a pixel arrives goes through [Reader.Exposure]: HTTP, the pixels
// topic, and play logs, whose values are split already.
//
// A token names no package, so the URL does, and [Signatures] keep anyone from
// moving an impression to another one. A [Tag] is such a signed URL, with an ad
// server's macros in it.
package pixel

import (
	"fmt"

	"example.com/capline/pkg/event"
)

// Path is where ingest serves the pixel.
const Path = "/imp"

// MaxURLLength is the most bytes in a pixel's URL.
const MaxURLLength = 16 << 10

// The reasons for which a pixel is refused, besides [event.InFuture] and
// [event.TooOld]. Ingest sends them in the Capline-Result header.
const (
	URLTooLong       event.Reason = "url_too_long"
	MissingSeller    event.Reason = "missing_seller"
	BadSeller        event.Reason = "bad_seller"
	MissingPackage   event.Reason = "missing_package"
	BadPackage       event.Reason = "bad_package"
	MissingSignature event.Reason = "missing_signature"
	BadSignature     event.Reason = "bad_signature"
	MissingID        event.Reason = "missing_imp_id"
	BadID            event.Reason = "bad_imp_id"
	MalformedToken   event.Reason = "malformed_token"
	UnknownKid       event.Reason = "unknown_kid"
	UnopenedToken    event.Reason = "unopened_token"
	InvalidToken     event.Reason = "invalid_token"
	CutToken         event.Reason = "cut_token"
	ExpiredToken     event.Reason = "expired_token"
	FutureToken      event.Reason = "future_token"
	WrongCountry     event.Reason = "wrong_country"
)

func refuse(reason event.Reason, format string, args ...any) error {
	return &event.Rejection{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
