package tmpx

import (
	"bytes"
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/hex"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/identity"
)

func newKey(kid string, issued int64) *Key { return must.Get(GenerateKey(kid, time.Unix(issued, 0))) }

// sample is a plaintext beside its bytes, written out from the format.
var (
	sample = Plaintext{
		Created: time.Unix(0x6b000001, 0), Country: "DE", Nonce: [8]byte([]byte("nonce-01")),
		Identities: []identity.Token{
			{Type: identity.RampID, Bytes: bytes.Repeat([]byte("r"), 32)},
			{Type: identity.MAID, Bytes: bytes.Repeat([]byte("m"), 16)},
		},
	}
	sampleHeader     = "\x01\x6b\x00\x00\x01DEnonce-01"
	sampleIdentities = "\x04" + strings.Repeat("r", 32) + "\x06" + strings.Repeat("m", 16)
	sampleBytes      = sampleHeader + "\x02" + sampleIdentities
)

func standardKey(key *Key) hpke.PrivateKey {
	return must.Get(hpke.NewDHKEMPrivateKey(must.Get(ecdh.X25519().NewPrivateKey(must.Get(key.private.MarshalBinary())))))
}

func sealWithStandardLibrary(key *Key, plain string) string {
	sealed := must.Get(hpke.Seal(standardKey(key).PublicKey(), hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), nil, []byte(plain)))
	return key.id + "." + b64.EncodeToString(sealed)
}

// The values are RFC 9180's, appendix A.2.1, sequence number 0.
func TestRFC9180VectorOpens(t *testing.T) {
	unhex := func(text string) []byte { return must.Get(hex.DecodeString(text)) }
	key := must.Get(JWK{
		Kid: "rfc", Kty: "OKP", Crv: "X25519",
		X: b64.EncodeToString(unhex("4310ee97d88cc1f088a5576c77ab0cf5c3ac797f3d95139c6c84b5429c59662a")),
		D: b64.EncodeToString(unhex("8057991eef8f1f1af18f4a9491d16a1ce333f695d4db8e38da75975c4478e0fb")),
	}.key())
	sealed := unhex("1afa08d3dec047a643885163f1180476fa7ddb54c6a8029ea33f95796bf2ac4a" +
		"1c5250d8034ec2b784ba2cfd69dbdb8af406cfe3ff938e131f0def8c8b60b4db21993c62ce81883d2dd1b51a28")
	plain, err := key.open(sealed, []byte("Ode on a Grecian Urn"), []byte("Count-0"))
	if err != nil || string(plain) != "Beauty is truth, truth beauty" {
		t.Fatalf("got %q, %v", plain, err)
	}
}

func TestTokensCrossBothWaysWithTheStandardLibrary(t *testing.T) {
	key := newKey("k1", 1)
	got, err := must.Get(NewKeySet(newKey("k0", 0), key)).Open(sealWithStandardLibrary(key, sampleBytes))
	if err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("opened %+v, %v", got, err)
	}

	token := must.Get(key.Seal(sample))
	sealed := must.Get(b64.DecodeString(strings.TrimPrefix(token, "k1.")))
	plain, err := hpke.Open(standardKey(key), hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), nil, sealed)
	if err != nil || string(plain) != sampleBytes {
		t.Errorf("sealed %q, %v", plain, err)
	}
	if key.SealedLength(sample) != len(token) {
		t.Errorf("SealedLength is %d, the token has %d", key.SealedLength(sample), len(token))
	}
}

func TestUnknownTypeEndsTheParseAndEarlierEntriesStand(t *testing.T) {
	got, err := parsePlaintext([]byte(sampleHeader + "\x04" + sampleIdentities + "\xc8?" + sampleIdentities))
	if err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadTokenIsRefusedWithItsCause(t *testing.T) {
	key := newKey("k1", 1)
	good := must.Get(key.Seal(sample))
	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"empty":            {"", ErrMalformed},
		"no kid":           {good[2:], ErrMalformed},
		"long kid":         {"1234567" + good, ErrMalformed},
		"too short":        {good[:43], ErrMalformed},
		"not base64":       {good + "!", ErrMalformed},
		"unknown kid":      {"zz" + good[2:], ErrUnknownKid},
		"cut":              {good[:103], ErrNotOpened},
		"lower-cased":      {strings.ToLower(good), ErrNotOpened},
		"another key":      {must.Get(newKey("k1", 1).Seal(sample)), ErrNotOpened},
		"low-order point":  {"k1." + strings.Repeat("A", 100), ErrNotOpened},
		"version 2":        {sealWithStandardLibrary(key, "\x02"+sampleBytes[1:]), ErrInvalid},
		"short header":     {sealWithStandardLibrary(key, sampleHeader), ErrInvalid},
		"short identity":   {sealWithStandardLibrary(key, sampleBytes[:len(sampleBytes)-1]), ErrInvalid},
		"missing identity": {sealWithStandardLibrary(key, sampleHeader+"\x03"+sampleIdentities), ErrInvalid},
	} {
		if _, err := must.Get(NewKeySet(key)).Open(c.token); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestSealRefusesWhatTheFormatCannotHold(t *testing.T) {
	for name, p := range map[string]Plaintext{
		"no time":      {Country: "US"},
		"no country":   {Created: sample.Created},
		"wrong size":   NewPlaintext(sample.Created, "US", identity.Token{Type: identity.MAID, Bytes: []byte{1}}),
		"unknown type": NewPlaintext(sample.Created, "US", identity.Token{Type: 200}),
	} {
		if _, err := newKey("k1", 1).Seal(p); err == nil {
			t.Errorf("%s was sealed", name)
		}
	}
}

func TestLongTokenIsCutInto255CharacterSlots(t *testing.T) {
	full := strings.Repeat("a", 255)
	if got := Slots(full); !reflect.DeepEqual(got, []string{full}) {
		t.Errorf("got %q", got)
	}
	if got := Slots(full + "b"); !reflect.DeepEqual(got, []string{full, "b"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzParsePlaintext(f *testing.F) {
	f.Add([]byte(sampleBytes))
	f.Fuzz(func(t *testing.T, plain []byte) {
		p, err := parsePlaintext(plain)
		if err != nil {
			return
		}
		p.Country = "US"
		if again := must.Get(p.MarshalBinary()); !bytes.HasPrefix(plain[headerSize:], again[headerSize:]) {
			t.Fatalf("the identities %x are not those of %x", again, plain)
		}
	})
}

func FuzzOnlyASealedTokenOpens(f *testing.F) {
	key := newKey("k1", 1)
	keys := must.Get(NewKeySet(key))
	f.Add(must.Get(key.Seal(sample)))
	f.Fuzz(func(t *testing.T, token string) {
		if p, err := keys.Open(token); err == nil && !reflect.DeepEqual(p, sample) {
			t.Fatalf("%q opens to %+v", token, p)
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	key := newKey("k1", 1)
	keys, token := must.Get(NewKeySet(key)), must.Get(key.Seal(sample))
	b.ReportAllocs()
	for b.Loop() {
		must.Get(keys.Open(token))
	}
}

func BenchmarkSeal(b *testing.B) {
	key := newKey("k1", 1)
	b.ReportAllocs()
	for b.Loop() {
		must.Get(key.Seal(sample))
	}
}
