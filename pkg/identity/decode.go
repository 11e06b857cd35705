package identity

import (
	"encoding/base64"
	"encoding/hex"
	"strings"

	"example.com/capline/internal/support/blank"
	"example.com/capline/internal/support/unescape"
)

// maxSpelling is the longest text that is decoded. The longest spelling, base64 of the
// hex of 48 bytes with every character percent-encoded twice, has 640 characters.
const maxSpelling = 1024

const uuidSize = 16

// decode returns the size bytes that text spells in hex or base64, or nil.
func decode(text string, size int) []byte {
	if len(text) < size || len(blank.Trim(text)) > maxSpelling {
		return nil
	}
	for range unescape.MaxLayers {
		if raw := decodeHex(text, size); raw != nil {
			return raw
		}
		if raw := decodeBase64(text, size); raw != nil {
			return raw
		}
		plainer := unescapeOnce(text)
		if plainer == text {
			break
		}
		text = plainer
	}
	return nil
}

func unescapeOnce(text string) string {
	if plainer := unescape.Percent(text); plainer != text {
		return plainer
	}
	return unescape.Markup(text)
}

// unwrap drops what may surround a value: whitespace, also as a form's "+", quotes and brackets.
func unwrap(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return blank.Is(r) || strings.ContainsRune(`+"'(){}[]<>`, r) })
}

// hexDigits gives text in lower case, without its wrapping and its prefix.
func hexDigits(text string) string {
	text = strings.ToLower(unwrap(text))
	for _, prefix := range []string{"urn:", "uuid:", "0x", `\x`} {
		text = strings.TrimPrefix(text, prefix)
	}
	return unwrap(text)
}

var hexSeparators = strings.NewReplacer("-", "", ":", "", " ", "", "+", "", "_", "")

func decodeHex(text string, size int) []byte {
	if len(text) < 2*size {
		return nil
	}
	text = hexDigits(text)
	// A UUID has its groups, and some tools put a separator after each byte.
	if size == uuidSize || len(text) == 3*size-1 {
		text = hexSeparators.Replace(text)
	}
	if raw, err := hex.DecodeString(text); err == nil && len(raw) == size {
		return raw
	}
	return nil
}

var (
	// It is strict, so that texts which differ in their last character are different tokens.
	plainBase64 = base64.RawStdEncoding.Strict()
	// A form or a query reads "+" as a space.
	toPlainBase64 = strings.NewReplacer("-", "+", "_", "/", " ", "+", "\r", "", "\n", "")
)

// decodeBase64 reads base64 of the bytes, or of their hex.
func decodeBase64(text string, size int) []byte {
	inner := unwrap(text)
	before, after, _ := strings.Cut(text, inner)
	digits := toPlainBase64.Replace(strings.TrimRight(inner, "="))
	// A "+" at either end looks like a stray space, until the digits turn out too few.
	missing := plainBase64.EncodedLen(size) - len(digits)
	leading, trailing := len(before)-len(strings.TrimRight(before, "+ ")), len(after)-len(strings.TrimLeft(after, "+ "))
	if missing > 0 && missing <= leading+trailing {
		leading = min(leading, missing)
		digits = strings.Repeat("+", leading) + digits + strings.Repeat("+", missing-leading)
	}
	raw, err := plainBase64.DecodeString(digits)
	switch {
	case err != nil:
		return nil
	case len(raw) == size:
		return raw
	}
	return decodeHex(string(raw), size)
}
