package pixel

import (
	"fmt"

	"example.com/capline/pkg/event"
)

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

// Reasons lists the reasons that this package adds to [event.Reasons].
func Reasons() []event.Reason {
	return []event.Reason{
		URLTooLong, MissingSeller, BadSeller, MissingPackage, BadPackage, MissingSignature, BadSignature, MissingID, BadID,
		MalformedToken, UnknownKid, UnopenedToken, InvalidToken, CutToken, ExpiredToken, FutureToken, WrongCountry,
	}
}

// ErrURLTooLong refuses a URL of more than MaxURLLength bytes.
var ErrURLTooLong = refuse(URLTooLong, "the URL is longer than %d bytes", MaxURLLength)

func refuse(reason event.Reason, format string, args ...any) error {
	return &event.Rejection{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
