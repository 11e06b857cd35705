package identity

import (
	"regexp"
	"strings"

	"example.com/capline/internal/support/unescape"
)

const (
	// minEncrypted is more than the 44 characters of a raw UID2, which may start like an
	// advertising token. The shortest envelope in LiveRamp's documentation has 64.
	minEncrypted = 48
	// maxStable is more than any provider's stable id takes: a derived RampID has 70 characters.
	maxStable = 100
)

var base64Text = regexp.MustCompile(`^[\w+/ -]+=*$`)

// isEncrypted recognises the providers' encrypted values by their shape.
func (t Type) isEncrypted(text string) bool {
	text = unwrap(unescape.Repeatedly(text, unescapeOnce))
	if strings.HasPrefix(strings.ToUpper(text), "ID5*") {
		return true
	}
	var starts string
	switch t {
	case UID2, EUID:
		// Version 2 starts with Ag. Versions 3 and 4 start with A (UID2, email), B (UID2, phone), E or F (EUID).
		starts = "ABEF"
	case RampID, RampIDDerived:
		// A RampID itself starts with X, or with h for a household.
		starts = "A"
	default:
		return false
	}
	fits := len(text) > maxStable || len(text) >= minEncrypted && strings.Contains(starts, text[:1])
	return fits && base64Text.MatchString(text) && strings.Trim(hexDigits(text), "0123456789abcdef") != ""
}
