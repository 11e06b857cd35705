package pixel

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/capline/internal/support/blank"
)

// maxEscapeLayers is how many layers of one kind of escaping are undone. Real URLs
// have three at most, and the bound keeps the work linear in a URL's length.
const maxEscapeLayers = 6

// unescape undoes one layer of percent-encoding. Unlike net/url it keeps a bad
// escape as text. Escapes that would not make UTF-8 are text too: the "%CA" of
// %%CACHEBUSTER%% and the "%ea" of %eaid! are parts of macros.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	if decoded := unescapeUpTo(text, 0xff); utf8.ValidString(decoded) {
		return decoded
	}
	return unescapeUpTo(text, unicode.MaxASCII)
}

func unescapeUpTo(text string, highest byte) string {
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '%' && i+2 < len(text) {
			if code, ok := hexByte(text[i+1], text[i+2]); ok && code <= highest {
				b, i = code, i+2
			}
		}
		out.WriteByte(b)
	}
	return out.String()
}

func hexByte(high, low byte) (byte, bool) {
	const digits = "0123456789abcdef0123456789ABCDEF"
	h, l := strings.IndexByte(digits, high), strings.IndexByte(digits, low)
	return byte(h%16<<4 | l%16), h >= 0 && l >= 0
}

// repeatedly applies undo until it changes nothing.
func repeatedly(text string, undo func(string) string) string {
	for range maxEscapeLayers {
		undone := undo(text)
		if undone == text {
			break
		}
		text = undone
	}
	return text
}

// markupEscape matches XML's and HTML's entities, and JSON's and JavaScript's
// escapes. An entity needs its semicolon: html.UnescapeString alone would find
// one in "&region=" and "&timestamp=".
var markupEscape = regexp.MustCompile(`&(?i:amp|quot|apos|lt|gt|nbsp|equals|quest|sol|colon|period|percnt|lowbar|newline|tab|#\d{1,7}|#x[0-9a-f]{1,6});` +
	`|\\+(?:u00[[:xdigit:]]{2}|x[[:xdigit:]]{2}|[/&=])`)

func unescapeMarkup(text string) string {
	if !strings.Contains(text, ";") && !strings.Contains(text, `\`) {
		return text
	}
	return markupEscape.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '&' {
			return html.UnescapeString(match)
		}
		match = strings.TrimLeft(match, `\`)
		if code, err := strconv.ParseUint(match[1:], 16, 8); err == nil {
			return string(rune(code))
		}
		return match
	})
}

// A seller, a token and a signature hold no space, so a plus beside one is an encoded stray one.
func isBlankOrPlus(r rune) bool { return r == '+' || blank.Is(r) }

// unescapeSeller decodes a seller's URL until its scheme and host are plain, and
// no further: escapes in its path are part of its name.
func unescapeSeller(text string) string {
	text = repeatedly(text, func(text string) string {
		if head, _, _ := strings.Cut(text, "/"); strings.Contains(head, "%") {
			return unescape(text)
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
	if isPlain(text) {
		return text
	}
	text = strings.Join(strings.FieldsFunc(repeatedly(text, unescape), isBlankOrPlus), "")
	// Ad servers append "?" and a cache buster, and players a fragment.
	if end := strings.IndexAny(text, "?#"); end > 0 {
		text = text[:end]
	}
	if text = strings.TrimRight(text, "="); Absent(text) {
		return ""
	}
	return text
}
