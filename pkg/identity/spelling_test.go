package identity_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/identity"
)

// Stable ids in their providers' shapes. A raw UID2 of version 3 has 33 bytes.
var (
	maintainedRampID = "XY1005" + strings.Repeat("wX-y_7Q", 7)[:43]
	derivedRampID    = "Xi1005" + strings.Repeat("p_iY-cK7", 8)
	rawUID2          = "A4" + strings.Repeat("q7+Zk/", 7)
)

// spellings writes raw in the ways that it arrives.
func spellings(raw []byte) (texts []string) {
	digits := hex.EncodeToString(raw)
	plain := []string{digits, strings.ToUpper(digits), "0x" + digits, "0X" + strings.ToUpper(digits), `\x` + digits, fmt.Sprintf("% x", raw)}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawStdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
		plain = append(plain, encoding.EncodeToString(raw), encoding.EncodeToString([]byte(digits)), encoding.EncodeToString([]byte(strings.ToUpper(digits))))
	}
	if id, err := uuid.FromBytes(raw); err == nil {
		plain = append(plain, id.String(), id.URN(), strings.ToUpper(id.URN()), "{"+id.String()+"}", "{"+digits+"}", "("+id.String()+")")
	}
	for _, text := range plain {
		texts = append(texts, text, "\t"+text+"\r\n", `"`+text+`"`, "'"+text+"'", url.QueryEscape(text), url.QueryEscape(url.QueryEscape(text)),
			strings.ReplaceAll(text, "+", " "), strings.ReplaceAll(text, "+", "%20"), strings.ReplaceAll(text, "/", `\/`), strings.ReplaceAll(text, "=", `\u003d`))
	}
	return texts
}

func TestEverySpellingOfATokenIsThatToken(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for _, typ := range []identity.Type{identity.MAID, identity.HashedEmail, identity.UID2, identity.PublisherFirstParty, identity.WorldID} {
		for n := range 30 {
			raw := make([]byte, typ.Size())
			_, _ = random.Read(raw)
			if n%3 == 0 { // Its base64 starts with "+", and at 48 bytes ends with one.
				raw[0], raw[len(raw)-1] = 0xf8, 0x3e
			}
			for _, text := range spellings(raw) {
				if got, err := typ.Token(text); err != nil || !bytes.Equal(got.Bytes, raw) {
					t.Fatalf("%s %q: got %x, %v; want %x", typ, text, got.Bytes, err, raw)
				}
			}
		}
	}
}

func reasonOf(typ identity.Type, text string) identity.Reason {
	_, err := typ.TokenFrom("https://a.example/", text)
	if unusable, ok := errors.AsType[*identity.UnusableError](err); ok {
		return unusable.Reason
	}
	return ""
}

var placeholderWords = []string{"0", "000", "undefined", "NULL", "None", "NaN", "-1", "optout", "OPT_OUT", "Opt-Out", "optedOut", "00000000-0000-0000-0000-000000000000"}

func TestAPlaceholderIsNoIdentityUnderAnyType(t *testing.T) {
	texts := append([]string{"", " ", "oPtOuT", `"opt out"`, "opt%20out", "{UID2}", "%%PATTERN:id5%%", "%5BIFA%5D", "${A_MACRO_OF_THIRTY_TWO_LETTERS}", "0000-0000", "00:00:00", "0x00"}, placeholderWords...)
	for _, word := range append([]string{""}, placeholderWords...) {
		sum := sha256.Sum256([]byte(word))
		texts = append(texts, spellings(sum[:])...)
	}
	for typ := identity.UID2; typ <= identity.WorldID; typ++ {
		for _, text := range slices.Concat(texts, spellings(make([]byte, typ.Size()))) {
			if got := reasonOf(typ, text); got != identity.Placeholder {
				t.Errorf("%s %q: %q", typ, text, got)
			}
		}
	}
}

func TestAPlaceholderIsKnownAsASealedTokenAndAsAKey(t *testing.T) {
	for _, word := range placeholderWords {
		short, long, padded := sha256.Sum256([]byte(word)), sha512.Sum512([]byte(word)), make([]byte, 48)
		for _, token := range []identity.Token{
			{Type: identity.HashedEmail, Bytes: short[:]}, {Type: identity.MAID, Bytes: long[:16]}, {Type: identity.ID5, Bytes: long[:32]}, {Type: identity.RampIDDerived, Bytes: long[:48]},
		} {
			key := keyOf(hex.EncodeToString(token.Bytes))
			if len(identity.Resolver{}.Keys(token)) > 0 || !key.IsPlaceholder() || !slices.Contains(identity.PlaceholderKeys(), key) {
				t.Errorf("%s of %q counts", token.Type, word)
			}
		}
		if copy(padded, word); len(identity.Resolver{}.Keys(identity.Token{Type: identity.RampIDDerived, Bytes: padded})) > 0 {
			t.Errorf("%q counts when it is sealed as text", word)
		}
	}
	for n := range 10_000 {
		if keyOf(fmt.Sprint("user ", n)).IsPlaceholder() {
			t.Fatalf("user %d is a placeholder", n)
		}
	}
}

func TestAnEncryptedValueIsNeverHashed(t *testing.T) {
	body := strings.Repeat("k7+Qz/9x", 20)
	safe := strings.NewReplacer("+", "-", "/", "_").Replace(body)
	for typ, texts := range map[identity.Type][]string{
		identity.UID2:          {"AgAAAA" + body + "==", "A3AAAA" + body, "B3AAAA" + body, "A4AAAA" + safe, "B4AAAA" + safe[:60]},
		identity.EUID:          {"E3AAAA" + body, "E4AAAA" + safe, "F4AAAA" + safe},
		identity.ID5:           {"ID5*" + safe, "ID5*a"},
		identity.RampID:        {"Ao" + safe[:62], "An" + safe[:89], "Ar" + safe},
		identity.RampIDDerived: {"An" + safe[:89]},
	} {
		for _, text := range texts {
			for _, sent := range []string{text, url.QueryEscape(text), `"` + text + `" `, strings.ReplaceAll(text, "+", " "), strings.ReplaceAll(text, "/", `\/`)} {
				if got := reasonOf(typ, sent); got != identity.Encrypted {
					t.Errorf("%s %q: %q", typ, sent, got)
				}
			}
		}
	}
}

func TestAPublishersOwnIDNeedsItsSeller(t *testing.T) {
	if _, err := identity.ParseToken("publisher_first_party:1001"); !errors.Is(err, identity.ErrNoSeller) {
		t.Errorf("got %v", err)
	}
}

func TestAnAddressIsLookedUpUnderEachNormalization(t *testing.T) {
	var resolver identity.Resolver
	hashed := func(address string) identity.Key { return keyOf(fmt.Sprintf("%x", sha256.Sum256([]byte(address)))) }
	keys := must.Get(resolver.Lookup("", "hashed_email: Sam.Lee+news@Gmail.com\n"))
	for _, form := range []string{"Sam.Lee+news@Gmail.com", "sam.lee+news@gmail.com", "sam.lee@gmail.com", "samlee+news@gmail.com", "samlee@gmail.com"} {
		if !slices.Contains(keys, hashed(form)) {
			t.Errorf("%s is not covered", form)
		}
	}
	unhashed := resolver.Keys(must.Get(identity.HashedEmail.Token("sam.lee@example.com")))[0]
	if got := must.Get(resolver.Lookup("", "hashed_email:sam.lee@example.com")); !slices.Equal(got, []identity.Key{hashed("sam.lee@example.com"), unhashed}) {
		t.Errorf("elsewhere a dot makes another person, and the keys are %v", got)
	}
	for _, text := range []string{"Sam <sam@example.com>", "mailto:sam@example.com", "a@example.com,b@example.com", "sam@"} {
		if _, err := resolver.Lookup("", "hashed_email:"+text); err == nil {
			t.Errorf("%q was taken for an address", text)
		}
	}
}

func BenchmarkIsPlaceholder(b *testing.B) {
	var keys [1024]identity.Key
	for i := range keys {
		keys[i] = keyOf(fmt.Sprint("user ", i))
	}
	for i := 0; b.Loop(); i++ {
		keys[i%len(keys)].IsPlaceholder()
	}
}

func BenchmarkToken(b *testing.B) {
	for b.Loop() {
		_, _ = identity.RampID.Token(maintainedRampID)
	}
}
