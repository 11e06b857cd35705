package pixel_test

import (
	"net/url"
	"reflect"
	"strings"
	"testing"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/pixel"
)

func TestEscapedURLCountsLikeTheCleanOne(t *testing.T) {
	reader := newReader(pixel.Config{}, signatures)
	query := fill("CONTEXT&imp_id=a%3A1&tmpx=TOKEN")
	want := must.Get(read(reader, "/imp?"+query))
	if want.ID != "a:1" || want.Package != pkg || len(want.Identities) != 2 {
		t.Fatalf("the clean URL gives %+v", want)
	}

	bent := []string{
		"https://px.example/imp?" + query + "\r\n",
		"/imp;" + strings.ReplaceAll(query, "&", ";") + ";dc_lat=;ord=1?",
		"/imp?" + url.QueryEscape(query),
		"/imp?" + url.QueryEscape(query) + "&cb=1",
		"/imp?" + url.QueryEscape(url.QueryEscape("cb=1&"+query)),
		"/imp?" + url.QueryEscape(strings.ReplaceAll(query, "&", "&amp;")),
		"/imp" + url.QueryEscape("?"+query),
		"/imp?" + strings.NewReplacer("&", "&amp;", "=", "&#x3D;").Replace(query),
		"/imp?" + strings.NewReplacer("&", `\u0026`, "=", `\u003d`).Replace(query),
		"/imp?" + strings.ReplaceAll(query, "%", "%25"),
		"/imp?" + strings.ReplaceAll(query, "%", "%2525"),
	}
	for _, separator := range []string{
		"&amp;", "&AMP;", "&amp;amp;", "&amp;amp;amp;", "&#38;", "&#038;", "&#x26;", "&#X26;", "&amp;#38;", "&#38;#38;",
		`\u0026`, `\\u0026`, `\x26`, `\u0026amp;`, "%5Cu0026", "&amp%3B", "&amp%3bamp%3b", "&%2338;", "%26", "%26amp%3B",
		";", "&&", "&%20", "&+", "+&", "%20&", "%0D%0A&", "%09&%0A%20%20", "%2520&", "%C2%A0&", "%E2%80%8B&", " & ", "\n&",
	} {
		bent = append(bent, "/imp?"+strings.ReplaceAll(query, "&", separator))
	}
	for _, stray := range []string{"+", "%20", "%0A", "%2520", "%EF%BB%BF"} {
		bent = append(bent, "/imp?"+strings.ReplaceAll(query, "=", "="+stray))
	}
	for _, other := range []string{
		"cb=%%CACHEBUSTER%%", "cb=%", "x=%zz", "cb=##RANDOM##", "page=https://news.example/#top", "region=eu", "timestamp=1",
		"page=" + url.QueryEscape("https://news.example/?a=1&pkg=x&imp_id=x&tmpx=x"), "page=https://news.example/?pkg=x",
		"imp_id={IMPRESSION_ID}", "tmpx=", "tmpx2=%%PATTERN:tmp_tmpx2%%", "tmpx2=-1", "flag",
	} {
		bent = append(bent, "/imp?"+other+"&"+query, "/imp?"+query+"&"+other)
	}
	for _, rest := range []string{
		"seller=HTTPS://Ads.Example:443/agent&pkg=summer:1&sig=SIG&tmpx=TOKEN",
		"seller=ads.example%252Fagent&pkg=summer:1&sig=WILDCARD&tmpx=TOKEN",
		"seller=https%253A//ads.example/agent&pkg=summer%253A1&sig=WILDCARD&tmpx=TOKEN",
		`seller=https:\/\/ads.example\/agent&pkg=summer:1&sig=SIG==&tmpx=TOKEN=`,
		"seller=https:&#x2F;&#x2F;ads.example&#47;agent&pkg=summer:1&sig=SIG%3D%3D&tmpx=TOKEN%253D",
		"CONTEXT&tmpx=TOKEN#frag", "CONTEXT&tmpx=TOKEN?ord=1", "CONTEXT%26tmpx%3DTOKEN",
		"CONTEXT&tmpx=TOKEN&pkg=other&imp_id=other",
		"CONTEXT&tmpx=" + token[:76] + "%0D%0A" + token[76:],
		"CONTEXT&tmpx=" + strings.Replace(token, ".", "%2E", 1),
		"CONTEXT&tmpx2=" + token[100:] + "&tmpx=" + token[:100] + "%20",
	} {
		bent = append(bent, fill("/imp?imp_id=a:1&"+rest))
	}

	for _, url := range bent {
		if got, err := read(reader, url); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n\tgives %+v, %v", strings.ReplaceAll(url, token, "TOKEN"), got, err)
		}
	}
}

var absent = []string{
	"", " ", "\r\n", `""`, "''", "undefined", "Undefined", "null", "NULL", `"null"`, "(null)", "nil", "<nil>", "None", "NaN", "false",
	"-1", "-2", " -1 ", "-", "N/A", "#N/A", `\N`, "(not set)", "[object Object]", "00000000-0000-0000-0000-000000000000",
	"{00000000-0000-0000-0000-000000000000}", "{IMPRESSION_ID}", "{}", "${AUCTION_ID}", "${IMP_ID:B64}", "{{imp.id}}", "{{ id }}", "#{request.id}",
	"$!{id}", "[CACHEBUSTING]", "[timestamp]", "[%tp_AdID%]", "<IMP_ID>", "<%= id %>", "__IMP_ID__", "__cb__", "%%PATTERN:tmp_impression_id%%",
	"%%CACHEBUSTER%%", "%%DEAL_ID%%", "%%ADUNIT%%", "%ID%", "%eaid!", "%ebuy!", "%ecid!", "%epid!", "%pid=!", "%n", "##IMP_ID##", "#ID#", "$IMP_ID$",
	"$$ID$$", "$IMP_ID", "$(ID)", "@@ID@@", "*|ID|*", "INSERT_ID_HERE", "IMPRESSION_ID",
	"[timestamp]?", "%n?", "?", "#NAME?", "__ad.id__", "_AD_ID_", "|ID|", "{IMPRESSION_I", "NaT", "imp-{IMPRESSION_ID}", "{A_ID}-{B_ID}", "42_[CACHEBUSTING]", "ad-${id}", "x%%CACHEBUSTER%%", "%eaid!-%n",
}

func TestAbsentValueIsNeverAnImpressionID(t *testing.T) {
	reader := newReader(pixel.Config{}, signatures)
	for _, value := range absent {
		once := url.QueryEscape(value)
		for _, spelling := range []string{value, once, url.QueryEscape(once), strings.NewReplacer("!", "%21", "{", "%7b", "}", "%7d").Replace(value)} {
			if !pixel.Absent(spelling) {
				t.Errorf("%q is taken for a value", spelling)
			}
			url := fill("/imp?CONTEXT&tmpx=TOKEN") + "&imp_id=" + spelling + "&idem=" + spelling + "&tmpx2=" + spelling
			first, err := read(reader, url)
			if second, _ := read(reader, url); err != nil || first.ID == second.ID {
				t.Errorf("%q: two pixels have the id %q, %v", spelling, first.ID, err)
			}
			if e, err := read(reader, fill("/imp?CONTEXT&imp_id=1&tmpx=")+spelling); err != nil || len(e.Identities) > 0 {
				t.Errorf("%q as the token: %+v, %v", spelling, e, err)
			}
		}
	}
}

func TestRealIDIsKeptAsItIs(t *testing.T) {
	reader := newReader(pixel.Config{}, signatures)
	for _, id := range []string{
		"0", "1", "-12345", "01ARZ3NDEKTSV4RRFFQ69G5FAV", "8c9e2f3a-7b1c-4d5e-9f6a-1a2b3c4d5e6f", "{8C9E2F3A-7B1C-4D5E-9F6A-1A2B3C4D5E6F}",
		"{8c9e2f3a7b1c4d5e9f6a1a2b3c4d5e6f}", "nullable", "q+Zx/9A==", "_Yk3__x9_", "slot[2]", "a&b;c#d", "50%", "größe 1", "auction:7|imp:2",
	} {
		if e, err := read(reader, fill("/imp?CONTEXT&imp_id=")+url.QueryEscape(id)); err != nil || e.ID != id {
			t.Errorf("%q: got %q, %v", id, e.ID, err)
		}
	}
}

// Allocations stand for work: each look at a value with a plus in it copies the value.
func TestARepeatedParameterDoesNotMultiplyTheWork(t *testing.T) {
	long := strings.Repeat("a+", 2000)
	for _, name := range []string{"seller", "pkg", "tmpx", "tmpx2", "imp_id", "sig", "idem"} {
		cost := func(repeats int) float64 {
			target := "/imp?" + name + "=" + long + strings.Repeat("&"+name+"=b", repeats)
			return testing.AllocsPerRun(1, func() { must.Get(pixel.ParseURL(target)) })
		}
		if once, often := cost(1), cost(200); often > once+50 {
			t.Errorf("%s takes %.0f allocations when repeated once, and %.0f when repeated 200 times", name, once, often)
		}
	}
}

func BenchmarkParseURLWithARepeatedParameter(b *testing.B) {
	target := "/imp?pkg=" + strings.Repeat("a+", 4000) + strings.Repeat("&pkg=", 1600)
	for b.Loop() {
		must.Get(pixel.ParseURL(target))
	}
}

func FuzzPixelIsCountedForItsSignedPackageOrRefusedWithAReason(f *testing.F) {
	f.Add(fill("/imp?CONTEXT&tmpx=TOKEN&imp_id=%7BID%7D"))
	f.Add(fill(`/imp?CONTEXT&amp;tmpx=SLOT1\u0026tmpx2=SLOT2;idem=1`))
	reader := newReader(pixel.Config{}, signatures)
	f.Fuzz(func(t *testing.T, url string) {
		e, err := read(reader, url)
		switch {
		case err != nil && (reasonOf(err) == "" || strings.ContainsAny(err.Error(), "\r\n")):
			t.Fatalf("%q is not a refusal of one line", err)
		case err == nil && (e.Package != pkg || e.Validate() != nil || pixel.Absent(e.ID)):
			t.Fatalf("counted %+v", e)
		}
	})
}
