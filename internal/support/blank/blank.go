// Package blank finds the invisible characters around a value that was copied, pasted or exported.
package blank

import (
	"strings"
	"unicode"
)

// Is holds for whitespace, ASCII's control characters below it, zero-width spaces and byte order marks.
func Is(r rune) bool {
	return r <= ' ' || r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

// Trim drops the blanks at both ends.
func Trim(text string) string { return strings.TrimFunc(text, Is) }
