package pixel

import (
	"regexp"
	"strings"

	"example.com/capline/internal/support/absent"
	"example.com/capline/internal/support/blank"
	"example.com/capline/internal/support/unescape"
)

// A seller, a token and a signature hold no space, so a plus beside one is an encoded stray one.
func isBlankOrPlus(r rune) bool { return r == '+' || blank.Is(r) }

// unescapeSeller decodes a seller's URL until its scheme and host are plain, and
// no further: escapes in its path are part of its name.
func unescapeSeller(text string) string {
	text = unescape.Repeatedly(text, func(text string) string {
		if head, _, _ := strings.Cut(text, "/"); strings.Contains(head, "%") {
			return unescape.Percent(text)
		}
		return text
	})
	return strings.TrimFunc(trailingBlanks.ReplaceAllString(text, ""), isBlankOrPlus)
}

// trailingBlanks matches stray whitespace that was encoded once more than the URL before it.
var trailingBlanks = regexp.MustCompile(`(?i)(%(25)*(20|09|0A|0D))+$`)

// CleanBase64 cleans a slot of a token, or a signature, and gives "" for an
// absent one. Their alphabet is small and they are authenticated, so what
// cannot belong to them is safe to drop.
func CleanBase64(text string) string {
	if Absent(text) {
		return ""
	}
	if absent.IsPlain(text) {
		return text
	}
	text = strings.Join(strings.FieldsFunc(unescape.Repeatedly(text, unescape.Percent), isBlankOrPlus), "")
	// Ad servers append "?" and a cache buster, and players a fragment.
	if end := strings.IndexAny(text, "?#"); end > 0 {
		text = text[:end]
	}
	if text = strings.TrimRight(text, "="); Absent(text) {
		return ""
	}
	return text
}
