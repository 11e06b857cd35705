package identity_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/capline/pkg/identity"
)

func Example() {
	token, _ := identity.ParseToken("maid:550E8400-E29B-41D4-A716-446655440000")
	fmt.Println(identity.NewResolver().Keys(token))
	// Output: [140f39b05a2d9de451b9b7ad2d1f4a26]
}

func keyOf(text string) identity.Key {
	sum := sha256.Sum256([]byte(text))
	return identity.Key(sum[:])
}

func TestTextBecomesTheTokenThatTheContractNames(t *testing.T) {
	raw := bytes.Repeat([]byte{0xfb, 0xff}, 16) // Its base64 differs between the two alphabets.
	own := strings.Repeat("ab", 16)             // It is also hex, of the wrong size.
	hashed := func(text string, size int) []byte {
		sum := sha512.Sum512([]byte(text))
		return sum[:size]
	}
	maid, _ := hex.DecodeString("550e8400e29b41d4a716446655440000")
	for text, want := range map[string][]byte{
		"maid:550e8400-e29b-41d4-a716-446655440000":                maid,
		"MAID: 550E8400E29B41D4A716446655440000\n":                 maid,
		"maid:not-a-uuid":                                          hashed("not-a-uuid", 16),
		"hashed_email:" + strings.ToUpper(hex.EncodeToString(raw)): raw,
		"id5:" + own:                                          []byte(own),
		"rampid:" + own:                                       []byte(own),
		"rampid_derived:" + own + own[:16]:                    []byte(own + own[:16]),
		"uid2:" + own:                                         hashed(own, 32),
		"rampid:" + hex.EncodeToString(raw):                   raw,
		"uid2:" + base64.StdEncoding.EncodeToString(raw):      raw,
		"euid:" + base64.RawStdEncoding.EncodeToString(raw):   raw,
		"pairid:" + base64.URLEncoding.EncodeToString(raw):    raw,
		"pairid:" + base64.RawURLEncoding.EncodeToString(raw): raw,
		"rampid:abc":                                          hashed("abc", 32),
		"rampid_derived:abc":                                  hashed("abc", 48),
		"publisher_first_party:site:42":                       hashed("https://a.example/\nsite:42", 32),
		"publisher_first_party:" + hex.EncodeToString(raw):    raw,
		"rampid:" + maintainedRampID:                          hashed(maintainedRampID, 32),
		"rampid_derived:" + derivedRampID:                     hashed(derivedRampID, 48),
		"uid2:" + rawUID2:                                     hashed(rawUID2, 32),
		"id5:ID5-" + own:                                      hashed("ID5-"+own, 32),
		"pairid:100":                                          hashed("100", 32),
	} {
		if got, err := identity.ParseTokenFrom("https://a.example/", text); err != nil || !bytes.Equal(got.Bytes, want) {
			t.Errorf("%q: got %x, %v; want %x", text, got.Bytes, err, want)
		}
	}
}

func TestBadTextIsRefusedWithoutRepeatingIt(t *testing.T) {
	for _, text := range []string{"", "s3cret", "s3cret:abc", "other:s3cret", "rampid:", "rampid: "} {
		if _, err := identity.ParseToken(text); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestTypesHaveTheRegistrysNumbersAndSizes(t *testing.T) {
	var got []string
	for number := range 256 {
		if typ := identity.Type(number); typ.Size() > 0 {
			got = append(got, fmt.Sprint(number, " ", typ, " ", typ.Size()))
		}
	}
	want := "1 uid2 32, 2 euid 32, 3 id5 32, 4 rampid 32, 5 rampid_derived 48, 6 maid 16, 7 pairid 32, " +
		"8 hashed_email 32, 9 publisher_first_party 32, 10 world_id_nullifier 48"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %v", got)
	}
}

func TestKeysSkipZeroTokensAndRepeatsAndKeepTheirOrder(t *testing.T) {
	a, b := bytes.Repeat([]byte{0xAA}, 32), bytes.Repeat([]byte{1}, 48)
	got := identity.Resolver{}.Keys(
		identity.Token{Type: identity.MAID, Bytes: make([]byte, 16)},
		identity.Token{Type: identity.RampID, Bytes: a},
		identity.Token{Type: identity.RampIDDerived, Bytes: b},
		identity.Token{Type: identity.ID5, Bytes: a},
		identity.Token{Type: identity.WorldID, Bytes: []byte{1}},
	)
	if want := []identity.Key{keyOf(strings.Repeat("aa", 32)), keyOf(strings.Repeat("01", 48))}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyTheFirstSixteenKeysAreKept(t *testing.T) {
	var tokens []identity.Token
	for i := range byte(20) {
		tokens = append(tokens, identity.Token{Type: identity.MAID, Bytes: bytes.Repeat([]byte{i + 1}, 16)})
	}
	var resolver identity.Resolver
	if got := resolver.Keys(tokens...); len(got) != 16 || !slices.Equal(got, resolver.Keys(tokens[:16]...)) {
		t.Errorf("got %v", got)
	}
}

func TestWorldIDCountsOnlyForAConfiguredRelyingParty(t *testing.T) {
	plain, padded := strings.Repeat("7c", 32), "000f"+strings.Repeat("7c", 30)
	for _, c := range []struct {
		party, nullifier string
		want             []identity.Key
	}{
		{"rp_a", plain, []identity.Key{keyOf("vid:rp_a:0x" + plain)}},
		{"rp_a", padded, []identity.Key{keyOf("vid:rp_a:0x" + padded), keyOf("vid:rp_a:0x" + padded[3:])}},
		{"rp_a", strings.Repeat("00", 32), nil},
		{"rp_other", plain, nil},
	} {
		token, err := identity.WorldID.Token(keyOf(c.party).String() + c.nullifier)
		if got := identity.NewResolver("rp_b", "rp_a").Keys(token); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s %s: got %v, %v; want %v", c.party, c.nullifier, got, err, c.want)
		}
	}
}

func TestSetIgnoresOrderAndRepeats(t *testing.T) {
	a, b, c := keyOf("a"), keyOf("b"), keyOf("c")
	set := identity.NewSet(b, a, b)
	if set != identity.NewSet(a, b) || set.Len() != 2 || !set.Has(a) || set.Has(c) {
		t.Errorf("got %v", slices.Collect(set.All()))
	}
}

func TestKeyIsReadInEitherCaseAndAtItsExactLength(t *testing.T) {
	key := keyOf("a")
	if got, err := identity.ParseKey(strings.ToUpper(key.String())); err != nil || got != key {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"", key.String()[1:], key.String() + "00", strings.Repeat("g", 32)} {
		if _, err := identity.ParseKey(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParseToken(f *testing.F) {
	f.Add("rampid:abc")
	f.Add("maid:550e8400-e29b-41d4-a716-446655440000")
	f.Fuzz(func(t *testing.T, text string) {
		if token, err := identity.ParseToken(text); err == nil && len(token.Bytes) != token.Type.Size() {
			t.Fatalf("%d bytes for %s", len(token.Bytes), token.Type)
		}
	})
}
