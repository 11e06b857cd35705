package pixel_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

func ExampleTag() {
	macros, _ := pixel.VAST.Macros()
	tag := pixel.Tag{Base: "https://px.example", Package: catalog.Ref{Seller: "https://ads.example/", ID: "pkg-42"}, Macros: macros}
	url, _ := tag.URL(pixel.Signatures{Secret: "example"})
	fmt.Println(url)
	// Output: https://px.example/imp?seller=https%3A%2F%2Fads.example%2F&pkg=pkg-42&sig=lAutXCw7tx5jLLzNO8HrBg&imp_id={IMPRESSION_ID}&tmpx={TMPX}&tmpx2={TMPX2}&cb=[CACHEBUSTING]
}

func ExampleReader() {
	reader := newReader(pixel.Config{}, pixel.Unsigned())
	values, _ := pixel.ParseURL("/imp?seller=Ads.example&amp;pkg=pkg-42&amp;imp_id=7&amp;tmpx={TMPX}")
	exposure, _ := reader.Exposure(values, time.Now())
	fmt.Println(exposure.ID, exposure.Package.Field(), len(exposure.Identities))
	// Output: 7 https://ads.example/:pkg-42 0
}

func TestEachRefusalHasItsReason(t *testing.T) {
	reader := newReader(pixel.Config{Countries: []tmpx.Country{"CA", "US"}}, signatures)
	for query, want := range map[string]event.Reason{
		"CONTEXT&tmpx=SLOT1&tmpx2=SLOT2":                                                          "",
		"CONTEXT&tmpx=" + seal(now.Add(-23*time.Hour), rampID):                                    "",
		"CONTEXT&tmpx=" + seal(now.Add(59*time.Second), rampID):                                   "",
		"CONTEXT&imp_id=1&x=" + strings.Repeat("x", 16<<10):                                       pixel.URLTooLong,
		"pkg=summer:1&sig=SIG&tmpx=TOKEN":                                                         pixel.MissingSeller,
		"seller=ftp://a&pkg=summer:1&sig=SIG&tmpx=TOKEN":                                          pixel.BadSeller,
		"seller=SELLER&pkg={PACKAGE_ID}&sig=WILDCARD&tmpx=TOKEN":                                  pixel.MissingPackage,
		"seller=SELLER&pkg=*&sig=WILDCARD&tmpx=TOKEN":                                             pixel.MissingPackage,
		"seller=SELLER&pkg=a%00b&sig=WILDCARD&tmpx=TOKEN":                                         pixel.BadPackage,
		"seller=SELLER&pkg=summer:1&tmpx=TOKEN":                                                   pixel.MissingSignature,
		"seller=SELLER&pkg=summer:2&sig=SIG&tmpx=TOKEN":                                           pixel.BadSignature,
		"seller=other.example&pkg=summer:1&sig=WILDCARD&tmpx=TOKEN":                               pixel.BadSignature,
		"CONTEXT&tmpx={TMPX}&idem=1":                                                              pixel.MissingID,
		"CONTEXT&tmpx=" + seal(now, identity.Token{Type: identity.MAID, Bytes: make([]byte, 16)}): pixel.MissingID,
		"CONTEXT&imp_id=" + strings.Repeat("1", 513):                                              pixel.BadID,
		"CONTEXT&imp_id=1&tmpx=garbage!":                                                          pixel.MalformedToken,
		"CONTEXT&tmpx=zz" + token[2:]:                                                             pixel.UnknownKid,
		"CONTEXT&tmpx=" + strings.ToLower(token):                                                  pixel.UnopenedToken,
		"CONTEXT&tmpx=SLOT1":                                                                      pixel.CutToken,
		"CONTEXT&imp_id=1&tmpx2=SLOT2":                                                            pixel.CutToken,
		"CONTEXT&tmpx=" + seal(now.Add(-25*time.Hour), rampID):                                    pixel.ExpiredToken,
		"CONTEXT&tmpx=" + seal(now.Add(62*time.Second), rampID):                                   pixel.FutureToken,
		"CONTEXT&tmpx=" + must.Get(key.Seal(tmpx.NewPlaintext(now, "DE", rampID))):                pixel.WrongCountry,
	} {
		for range 2 { // The second reading meets the caches.
			if _, err := read(reader, fill("/imp?"+query)); reasonOf(err) != want {
				t.Errorf("%.70s: got %v, want %q", query, err, want)
			}
		}
	}
}

func TestTokenIsJudgedAtTheTimeOfItsImpression(t *testing.T) {
	reader, lastWeek := newReader(pixel.Config{}, pixel.Unsigned()), now.Add(-7*24*time.Hour)
	values := pixel.Values{Seller: "ads.example", Package: "p", Token: seal(lastWeek, rampID, id5, rampID)}
	e, err := reader.Exposure(values, lastWeek)
	if err != nil || e.At != lastWeek.UnixMilli() || e.Country != "US" || !slices.Equal(e.Identities, identity.NewResolver().Keys(rampID, id5)) {
		t.Errorf("last week: %+v, %v", e, err)
	}
	if _, err := reader.Exposure(values, now); reasonOf(err) != pixel.ExpiredToken {
		t.Errorf("today: %v", err)
	}
	if _, err := reader.Exposure(values, now.Add(time.Hour)); reasonOf(err) != event.InFuture {
		t.Errorf("in an hour: %v", err)
	}
}

func TestIdempotencyKeyRepeatsTheIDOnlyForOneTokenAndPackage(t *testing.T) {
	reader := newReader(pixel.Config{}, signatures)
	id := func(query string) string { return must.Get(read(reader, fill("/imp?"+query))).ID }
	first := id("CONTEXT&tmpx=TOKEN&idem=k")
	if retry := id("CONTEXT&amp;tmpx=TOKEN=&amp;idem=k+"); retry != first {
		t.Errorf("the retry has the id %s, not %s", retry, first)
	}
	for _, other := range []string{"CONTEXT&tmpx=TOKEN&idem=l", "CONTEXT&tmpx=SLOT1&tmpx2=SLOT2&idem=k", "seller=SELLER&pkg=b&sig=WILDCARD&tmpx=TOKEN&idem=k"} {
		if id(other) == first {
			t.Errorf("%s has the same id", other)
		}
	}
	if got := id("CONTEXT&tmpx=TOKEN&idem=k&imp_id=7"); got != "7" {
		t.Errorf("imp_id gave way to %s", got)
	}
}

func TestRemovedKeyStopsWorkingEvenForATokenThatWasOpened(t *testing.T) {
	keys := &keySource{must.Get(tmpx.NewKeySet(key))}
	reader := must.Get(pixel.NewReader(pixel.Config{}, signatures, keys))
	first, second := must.Get(read(reader, fill("CONTEXT&tmpx=TOKEN"))), must.Get(read(reader, fill("CONTEXT&tmpx=TOKEN")))
	if &first.Identities[0] != &second.Identities[0] {
		t.Error("the token was opened twice")
	}
	keys.set = must.Get(tmpx.NewKeySet(must.Get(tmpx.GenerateKey("k2", now))))
	if _, err := read(reader, fill("CONTEXT&tmpx=TOKEN")); reasonOf(err) != pixel.UnknownKid {
		t.Errorf("got %v", err)
	}
}

func TestSignatureSettings(t *testing.T) {
	signed, unsigned := "CONTEXT&imp_id=1", "seller=SELLER&pkg=p&imp_id=1"
	for _, c := range []struct {
		signatures pixel.Signatures
		query      string
		want       event.Reason
	}{
		{pixel.Signatures{Secret: "next", ExtraSecrets: []string{"older", signatures.Secret}}, signed, ""},
		{pixel.Signatures{Secret: signatures.Secret + "\n"}, signed, ""},
		{pixel.Signatures{Secret: "next"}, signed, pixel.BadSignature},
		{pixel.Signatures{Secret: "next", AllowUnsigned: true}, signed, pixel.BadSignature},
		{pixel.Signatures{Secret: "next", AllowUnsigned: true}, unsigned, ""},
		{pixel.Unsigned(), signed, ""},
	} {
		if _, err := read(newReader(pixel.Config{}, c.signatures), fill(c.query)); reasonOf(err) != c.want {
			t.Errorf("%+v, %s: got %v, want %q", c.signatures, c.query, err, c.want)
		}
	}
	if _, err := pixel.NewReader(pixel.Config{}, pixel.Signatures{Secret: " "}, nil); err == nil || !strings.Contains(err.Error(), "Signatures.Secret") {
		t.Errorf("without a secret: %v", err)
	}
}

func TestTagCountsForItsPackageWhateverThatIsCalled(t *testing.T) {
	reader := newReader(pixel.Config{}, signatures)
	for _, dialect := range pixel.Dialects() {
		macros := must.Get(dialect.Macros())
		expand := strings.NewReplacer(macros.Token, token, macros.Package, "chosen")
		for _, id := range []catalog.PackageID{"p", "a b", "a+b", "a&b;c#d", "100%25", "none", "[Q4]", "größe", pixel.AnyPackage} {
			ref := catalog.Ref{Seller: "https://ads.example/a%2Fb?x=a+b&y", ID: id}
			tag := must.Get(pixel.Tag{Base: "https://px.example/imp/", Package: ref, Macros: macros}.URL(signatures))
			if id == pixel.AnyPackage {
				ref.ID = "chosen"
			}
			e, err := read(reader, expand.Replace(tag))
			if err != nil || e.Package != ref || len(e.Identities) != 2 || !strings.HasPrefix(tag, "https://px.example/imp?") {
				t.Errorf("%s gives %+v, %v", tag, e, err)
			}
		}
	}
}

func BenchmarkPixel(b *testing.B) {
	for _, perToken := range []int{1, 4, 1000} {
		b.Run(fmt.Sprint(perToken, " to a token"), func(b *testing.B) {
			reader, urls := newReader(pixel.Config{}, signatures), make([]string, b.N/perToken+1)
			for i := range urls {
				urls[i] = fill("/imp?CONTEXT&imp_id=8c9e2f3a-7b1c-4d5e-9f6a-1a2b3c4d5e6f&tmpx=") + seal(now, rampID, id5)
			}
			b.ReportAllocs()
			b.ResetTimer()
			for i := range b.N {
				must.Get(read(reader, urls[i/perToken]))
			}
		})
	}
}

func BenchmarkLongestEscapedURL(b *testing.B) {
	reader := newReader(pixel.Config{}, signatures)
	for name, filler := range map[string]string{"entities": "&amp;amp;amp;", "escapes": url.QueryEscape("%2525252541"), "macros": "&imp_id={A}"} {
		url := "/imp?seller=x&tmpx=%26" + strings.Repeat(filler, 16000/len(filler))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = read(reader, url)
			}
		})
	}
}
