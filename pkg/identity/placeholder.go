package identity

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"example.com/capline/internal/support/absent"
	"example.com/capline/internal/support/unescape"
)

// optOutWords are what scripts write for a user who may not be identified.
// Their parts may also be joined by "-" or "_", or by nothing.
var optOutWords = []string{
	"opt out", "opted out", "user opt out", "do not track", "do not sell", "dnt", "no track", "no tracking", "limit ad tracking",
	"no consent", "not consented", "consent denied", "denied", "declined", "restricted", "redacted", "disabled", "anonymous",
}

var (
	wordSeparators = strings.NewReplacer(" ", "", "-", "", "_", "", "+", "")
	joinedOptOuts  = strings.Fields(wordSeparators.Replace(strings.Join(optOutWords, "\n")))
)

// isPlaceholderText reports whether text is absent, a run of zeros or an opt-out word.
func isPlaceholderText(text string) bool {
	if absent.Is(text) {
		// A pixel's test knows few of the ways to write a UUID in brackets.
		raw := decodeHex(text, uuidSize)
		return raw == nil || isZero(raw)
	}
	text = hexDigits(unescape.Repeatedly(text, unescape.Percent))
	return strings.Trim(text, "0-_:.,+ ") == "" || slices.Contains(joinedOptOuts, wordSeparators.Replace(text))
}

// isPlaceholderHash reports whether text spells a placeholder's SHA-256, whatever the size of its own type.
func isPlaceholderHash(text string) bool {
	raw := decode(text, sha256.Size)
	return raw != nil && keyOfToken(raw).IsPlaceholder()
}

func (t Token) isPlaceholder() bool {
	return t.holdsPlaceholderText() || keyOfToken(t.Bytes).IsPlaceholder()
}

// holdsPlaceholderText finds a placeholder that a sealer copied into a token as it was written.
func (t Token) holdsPlaceholderText() bool {
	text := bytes.TrimRight(t.Bytes, "\x00")
	return t.Type.isOwnText() && !slices.ContainsFunc(text, func(b byte) bool { return b < ' ' || b > '~' }) && isPlaceholderText(string(text))
}

// IsPlaceholder reports whether k is the key of a placeholder, and so names nobody.
// A key is a hash, so only the usual spellings can be known.
func (k Key) IsPlaceholder() bool {
	word, bit := k.filterBit()
	return placeholders.filter[word]&bit != 0 && placeholders.keys[k]
}

// PlaceholderKeys lists the keys for which IsPlaceholder holds, in order.
func PlaceholderKeys() []Key { return slices.SortedFunc(maps.Keys(placeholders.keys), Key.Compare) }

var placeholders = newPlaceholderSet()

type placeholderSet struct {
	// filter has a bit for each key's first two bytes. It spares nineteen in twenty other keys the map.
	filter [1 << 16 / 64]uint64
	keys   map[Key]bool
}

func (k Key) filterBit() (word uint16, bit uint64) {
	n := binary.BigEndian.Uint16(k[:])
	return n / 64, 1 << (n % 64)
}

func newPlaceholderSet() *placeholderSet {
	set := &placeholderSet{keys: map[Key]bool{}}
	add := func(key Key) {
		word, bit := key.filterBit()
		set.filter[word] |= bit
		set.keys[key] = true
	}
	sizes := []int{uuidSize, sha256.Size, maxTokenSize}
	add(Key{})
	for _, size := range sizes {
		add(keyOfToken(make([]byte, size)))
		add(keyOfToken(bytes.Repeat([]byte("0"), size)))
	}
	for _, text := range placeholderTexts() {
		sum := sha256.Sum256([]byte(text))
		add(keyOfToken(sum[:])) // It was hashed like an address.
		add(Key(sum[:]))        // It was taken for a token's hex.
		for _, size := range sizes {
			add(keyOfToken(hashText(text, size))) // It was read as any other text, as release 0.1.0 did.
		}
	}
	// A script that hashes an empty address also sends the hash in spellings that release 0.1.0 did not decode.
	empty := sha256.Sum256(nil)
	digits := hex.EncodeToString(empty[:])
	for _, text := range []string{"0x" + digits, base64.StdEncoding.EncodeToString([]byte(digits))} {
		add(keyOfToken(hashText(text, sha256.Size)))
	}
	return set
}

// placeholderTexts lists placeholders in their usual spellings.
func placeholderTexts() []string {
	const zeroUUID = "00000000-0000-0000-0000-000000000000"
	texts := []string{"", " ", "\n", `""`, "{}", "[]", "NaN", "[object Object]", "0.0", "0x0", "0000-0000", zeroUUID, "{" + zeroUUID + "}"}
	for n := range 2 * sha256.Size {
		texts = append(texts, strings.Repeat("0", n+1))
	}
	for _, word := range slices.Concat(absent.Words(), optOutWords) {
		parts := strings.Fields(word)
		for i := range parts {
			parts[i] = capitalized(parts[i])
		}
		for _, separator := range []string{" ", "-", "_", ""} {
			title := strings.Join(parts, separator)
			lower := strings.ToLower(title)
			texts = append(texts, lower, strings.ToUpper(title), title, capitalized(lower), lower[:1]+title[1:])
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func capitalized(word string) string {
	letters := []rune(word)
	return strings.ToUpper(string(letters[:1])) + string(letters[1:])
}
