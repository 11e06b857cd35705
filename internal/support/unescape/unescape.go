// Package unescape undoes the escaping that text gets on its way through ad servers, players and scripts.
package unescape

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLayers is how many layers of one kind of escaping are undone. Real URLs
// have three at most, and the bound keeps the work linear in a URL's length.
const MaxLayers = 6

// Percent undoes one layer of percent-encoding. Unlike net/url it keeps a bad
// escape as text. Escapes that would not make UTF-8 are text too: the "%CA" of
// %%CACHEBUSTER%% and the "%ea" of %eaid! are parts of macros.
func Percent(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	if decoded := percentUpTo(text, 0xff); utf8.ValidString(decoded) {
		return decoded
	}
	return percentUpTo(text, unicode.MaxASCII)
}

func percentUpTo(text string, highest byte) string {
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

// Repeatedly applies undo until it changes nothing.
func Repeatedly(text string, undo func(string) string) string {
	for range MaxLayers {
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

// Markup undoes one layer of escaping for XML, HTML, JSON or JavaScript.
func Markup(text string) string {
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
