package playlog_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"example.com/capline/internal/ops/playlog"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/pixel"
)

const (
	cleanFile = "HEADER\nROW,a\nROW,b\n"
	objectA   = `{"time":"WHEN","seller":"URL","pkg":"pkg-1","tmpx":"TOKEN","imp_id":"a"}`
	objectB   = `{"Imp ID": "b", "TIME": UNIX000, "seller": "URL", "pkg": "pkg-1", "tmpx": "TOKEN", "tmpx2": null, "tags": [{"pkg": 1}]}`
)

func separated(separator string) string { return strings.ReplaceAll(fill(cleanFile), ",", separator) }

func utf16(order unicode.Endianness, bom unicode.BOMPolicy) string {
	return must.Get(unicode.UTF16(order, bom).NewEncoder().String(separated("\t")))
}

// savedFiles all say the same as cleanFile.
var savedFiles = map[string]string{
	"tabs":                     separated("\t"),
	"semicolons":               separated(";"),
	"bars":                     separated("|"),
	"a declared separator":     "sep=^\r\n" + separated("^"),
	"a declared tab":           "\ufeffsep=\t\n" + separated("\t"),
	"a declaration saved anew": "\"sep=;\";;;\n" + separated(";"),
	"a byte order mark":        "\ufeff" + `"time","seller","pkg","tmpx","imp_id"` + "\nROW,a\nROW,b\n",
	"UTF-16LE":                 utf16(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE in gzip":         string(gzipped(utf16(unicode.BigEndian, unicode.UseBOM))),
	"two gzip members":         string(gzipped(fill("HEADER\nROW,a\n"))) + string(gzipped(fill("HEADER\nROW,b\n"))),
	"CRLF":                     "HEADER\r\nROW,a\r\nROW,b\r\n",
	"lone CR":                  "HEADER\rROW,a\rROW,b\r",
	"no last line break":       "HEADER\nROW,a\nROW,b",
	"an end-of-file mark":      cleanFile + "\x1a",
	"titles above":             "Proof of play; 55\" screens\n\nExported:,DAY\n,,,\n[Report]\n" + cleanFile,
	"titles among the rows":    "HEADER\nStation north\nROW,a\n,,,,\n  \nDAY,,,,\n2027 spring\nScreen,12\n# a, b, c\nROW,b\n",
	"totals":                   "HEADER\nROW,a\nSubtotal,URL,pkg-1,,1\nROW,b\nGrand Total,,,2,2\n,,,,2\n(2 rows)",
	"sums with no label":       "HEADER,plays,cost\n,,,,,n,EUR\nROW,a,1,2\nROW,b,1,2\n,,,,,2,4\n",
	"joined files":             "HEADER\nROW,a\n\ufeffimp_id;time;seller;pkg;tmpx\nb;WHEN;URL;pkg-1;TOKEN\n",
	"header case and spacing":  " TIME , Seller,\u00a0Pkg,TMPX,Imp-ID \nROW,a\nROW,b\n",
	"a header of two lines":    "HEADER,\"screen\nname\"\nROW,a,x\nROW,b,y\n",
	"padding":                  "HEADER\n WHEN , URL , pkg-1 , TOKEN , a \n\"WHEN\" , \"URL\" , \"pkg-1\" , \"TOKEN\" , \"b\" \n",
	"empty columns":            ",HEADER,,\n,ROW,a,,,,\n,ROW,b\n",
	"text kept as text":        "HEADER\n'UNIX,URL,=\"pkg-1\",TOKEN,'a'\nROW,\"=\"\"b\"\"\"\n",
	"quotes in other cells":    "note,HEADER,more\n\"a, \"\"b\"\"\",ROW,a,55\" screen\n\"Big\" one,ROW,b,\"say \\\"hi\\\"\"\n",
	"cells of several lines":   "note,HEADER,more\n\"one\n\ntwo\",ROW,a,\"three\r\nfour, five\"\nx,ROW,b,y\n",
	"an empty quoted tab cell": "note\ttime\tseller\tpkg\ttmpx\timp_id\n\tWHEN\tURL\t\"pkg-1\"\tTOKEN\ta\n\"\"\tWHEN\tURL\tpkg-1\tTOKEN\tb\n",
	"two slots":                "HEADER,tmpx2\nWHEN,URL,pkg-1,SLOT1,a,SLOT2\nROW,b,NULL\n",
	"a repeated column":        "HEADER,pkg\nROW,a,pkg-1\nROW,b,\n",
	"Latin-1 in other cells":   "HEADER,city\nROW,a,K\xf6ln\nROW,b,M\xfcnchen\n",
	"JSON Lines":               "\ufeff# plays\n\n" + objectA + ",\r\n\n// more\n  " + objectB,
}

func TestAFileAsItIsSavedGivesTheSameExposures(t *testing.T) {
	want := importText(t, playlog.Config{}, cleanFile).exposures
	if len(want) != 2 || want[1].ID != "b" || want[1].At != played.UnixMilli() || len(want[1].Identities) != 1 || want[1].Package.ID != "pkg-1" {
		t.Fatalf("the clean file gave %+v", want)
	}
	importer := must.Get(newImporter(playlog.Config{}, pixel.Config{}))
	for name, text := range savedFiles {
		t.Run(name, func(t *testing.T) {
			if text[0] != 0x1f { // not gzip
				text = fill(text)
			}
			// Byte by byte, every line break falls on the edge of a read.
			got := run(t, importer, iotest.OneByteReader(strings.NewReader(text)))
			if got.err != nil || got.Refused > 0 || !reflect.DeepEqual(got.exposures, want) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestABadRowIsListedAndTheOthersAreImported(t *testing.T) {
	for name, c := range map[string]struct{ text, refused string }{
		"a stray quote":                 {"HEADER\nROW,\"x\nROW,a\nROW,b\n", "2:malformed_row"},
		"two stray quotes":              {"HEADER,note\nROW,x,\"Big\nROW,a,\nROW,b,55\"\n", "2:malformed_row"},
		"stray quotes before the time":  {"note,HEADER\n\"Big,ROW,x\n,ROW,a\n\"Big\",ROW,b\n", "2:malformed_row"},
		"stray quotes that pair up":     {"note,HEADER\n\"Big,ROW,x\n55\",ROW,a\n\"c,d\",ROW,b\n", "2:malformed_row"},
		"a stray quote in the last row": {cleanFile + "ROW,\"x", "4:malformed_row"},
		"a stray quote on the package":  {cleanFile + "WHEN,URL,pkg-1\",TOKEN,x\n", "4:malformed_row"},
		"after a cell of two lines":     {"HEADER,note\r\nROW,a,\"one\r\ntwo\"\r\nnever,URL,pkg-1,TOKEN,x,\r\nROW,b,\r\n", "4:bad_time"},
		"too many cells":                {"time,seller,pkg,tmpx,city,imp_id\nROW,Paris, Texas,x\nROW,,a\nROW,,b\n", "2:malformed_row"},
		"too few cells":                 {cleanFile + "WHEN,URL\nWHEN\nnot,a,row\n", "4:malformed_row 5:malformed_row 6:malformed_row"},
		"a cut last row":                {cleanFile + "ROW", "4:malformed_row"},
		"a last row cut in its time":    {cleanFile + "DAY", "4:malformed_row"},
		"another separator":             {cleanFile + "WHEN;URL;pkg-1;TOKEN;x\n", "4:malformed_row"},
		"a total with a token":          {cleanFile + "Total,URL,pkg-1,TOKEN,x\n", "4:bad_time"},
		"missing values":                {cleanFile + ",URL,pkg-1,TOKEN,x\nWHEN,,pkg-1,TOKEN,x\nWHEN,URL,NULL,TOKEN,x\n", "4:bad_time 5:missing_seller 6:missing_package"},
		"shifted cells":                 {cleanFile + "TOKEN,URL,pkg-1,TOKEN,x\nWHEN,URL,pkg-1,,TOKEN\nWHEN TOKEN,URL,pkg-1,TOKEN,x\n", "4:bad_time 5:malformed_row 6:bad_time"},
		"a cut token":                   {cleanFile + "WHEN,URL,pkg-1,SLOT1,x\n", "4:malformed_token"},
		"columns that disagree":         {"HEADER,Pkg\nROW,a,\nROW,b,\nROW,x,pkg-2\n", "4:malformed_row"},
		"rounded ids":                   {cleanFile + "ROW,1.23457E+17\nROW,\"1,2E+17\"\nROW,1e+18\nROW,12345678901234568.0\n", "4:rounded_number 5:rounded_number 6:rounded_number 7:rounded_number"},
		"a rounded package":             {cleanFile + "WHEN,URL,1.23457E+11,TOKEN,x\nWHEN,URL,4.200,TOKEN,x\n", "4:rounded_number 5:rounded_number"},
		"another encoding":              {cleanFile + "WHEN,URL,K\xf6ln,TOKEN,x\n", "4:bad_encoding"},
		"a long row":                    {"HEADER\nROW,a\nROW," + strings.Repeat("x", 3*playlog.MaxRowSize) + "\r\nROW,b\nROW," + strings.Repeat("x", playlog.MaxRowSize), "3:row_too_long 5:row_too_long"},
		"broken JSON":                   {`{"time": "WHEN", "tmpx": "TOKEN` + "\n" + objectA + "\n[1]\n" + objectA + objectA + "\n" + objectB, "1:malformed_row 3:malformed_row 4:malformed_row"},
		"an object for an id":           {objectA + "\n" + objectB + "\n" + strings.Replace(objectA, `"a"`, `{"$oid":"a"}`, 1), "3:malformed_row"},
		"a token under another name":    {objectA + "\n" + objectB + "\n" + strings.Replace(objectA, "tmpx", "token", 1), "3:malformed_row"},
	} {
		t.Run(name, func(t *testing.T) {
			got := importText(t, playlog.Config{}, c.text)
			if got.err != nil || got.refused() != c.refused || fmt.Sprint(got.ids()) != "[a b]" || got.Imported != 2 {
				t.Errorf("imported %v and refused %v (%v), want a, b and %s", got.ids(), got.refusals, got.err, c.refused)
			}
			if text := fmt.Sprint(got.refusals); strings.Contains(text, token[3:12]) {
				t.Errorf("a refusal shows the token: %s", text)
			}
		})
	}
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"Plays\nFromDT;seller;pkg;tmpx\nROW\n":         `named time; the nearest has "FromDT, seller, pkg, tmpx"; --column time=NAME`,
		"ROW,a\n" + cleanFile:                          "no header above the rows",
		"<html>Sign in</html>\n":                       "no header above the rows",
		"[\n" + objectA + "\n]\n":                      "not JSON Lines",
		"{\n  \"time\": 1\n}\n":                        "not JSON Lines",
		"PK\x03\x04 and so on":                         "workbook",
		"\x1f\x8b":                                     "gzip file is damaged",
		utf16(unicode.LittleEndian, unicode.IgnoreBOM): "--encoding utf-16le",
		strings.Repeat("x", 2*playlog.MaxRowSize):      "line 1 is longer",
	} {
		got := importText(t, playlog.Config{}, text)
		if message := fmt.Sprint(got.err); !strings.Contains(message, want) || strings.Contains(message, token[3:12]) || got.Imported > 0 {
			t.Errorf("%.40q: got %v, want %q", text, got.err, want)
		}
	}
}

func TestAFileWithNoPlaysIsNoError(t *testing.T) {
	for _, text := range []string{"", "\ufeff\r\n", "HEADER", "Plays\nHEADER\nTotal,0\n", string(gzipped(""))} {
		if got := importText(t, playlog.Config{}, text); got.err != nil || got.Imported+got.Refused > 0 {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestACutGzipFileImportsOnlyWholeRows(t *testing.T) {
	text := "HEADER\n"
	for i := range 30 {
		text += fmt.Sprintf("ROW,id-%d-end\n", i*7919)
	}
	packed := gzipped(fill(text))
	importer := must.Get(newImporter(playlog.Config{}, pixel.Config{}))
	var most int64
	for size := 10; size < len(packed); size++ {
		got := run(t, importer, bytes.NewReader(packed[:size]))
		if !strings.Contains(fmt.Sprint(got.err), "cut short") || got.Refused > 0 || strings.Count(fmt.Sprint(got.ids()), "-end") != int(got.Imported) {
			t.Fatalf("cut at %d of %d bytes: %+v", size, len(packed), got)
		}
		if line := fmt.Sprintf("line %d:", got.Imported+2); got.Imported > 0 && !strings.HasPrefix(got.err.Error(), line) {
			t.Fatalf("after %d rows: %v", got.Imported, got.err)
		}
		most = got.Imported
	}
	if most != 30 {
		t.Errorf("with only its checksum cut, the file gave %d rows", most)
	}
}

func TestOptionsNameColumnsAndTheEncoding(t *testing.T) {
	config := playlog.Config{Columns: []string{"time=Event Time", "imp_id=pkg", "pkg = Line, item"}, Encoding: "windows-1252"}
	got := importText(t, config, "time;event_time;seller;Line, item;tmpx;pkg\nnoon;WHEN;URL;K\xf6ln;TOKEN;a\n")
	if len(got.exposures) != 1 || got.exposures[0].Package.ID != "Köln" || got.exposures[0].ID != "a" {
		t.Errorf("got %+v", got)
	}
	if got := importText(t, playlog.Config{Columns: []string{"imp_id=Play ID"}}, cleanFile); !strings.Contains(fmt.Sprint(got.err), "named Play ID") {
		t.Errorf("a named column is missing, and the error is %v", got.err)
	}
}

func TestAWrongOptionIsNamed(t *testing.T) {
	for want, config := range map[string]playlog.Config{
		"--column FromDT=time: write one of": {Columns: []string{"FromDT=time"}},
		"--column time: write one of":        {Columns: []string{"time"}},
		"--column pkg=A: another":            {Columns: []string{"time=a", "pkg=A"}},
		`--time-zone: "Berlin"`:              {TimeZone: "Berlin"},
		`--encoding: "ansi"`:                 {Encoding: "ansi"},
	} {
		if _, err := newImporter(config, pixel.Config{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, text := range savedFiles {
		f.Add(text)
	}
	importer := must.Get(newImporter(playlog.Config{TimeZone: "UTC"}, pixel.Config{}))
	f.Fuzz(func(t *testing.T, text string) {
		got := run(t, importer, strings.NewReader(fill(text)))
		if int(got.Imported) != len(got.exposures) || int(got.Refused) != len(got.refusals) {
			t.Errorf("the report does not add up: %+v", got)
		}
		for _, e := range got.exposures {
			if err := e.Validate(); err != nil {
				t.Errorf("imported %+v: %v", e, err)
			}
		}
		if shown := fmt.Sprint(got.refusals, got.err); strings.Contains(strings.ToLower(shown), strings.ToLower(token[3:40])) {
			t.Errorf("the token is shown: %s", shown)
		}
	})
}

func FuzzNoLineHidesTheRowsAroundIt(f *testing.F) {
	for _, text := range []string{`"`, `ROW,"x`, "\"a\n\"b", `x,"y""`, "Total", "\xff\xfe"} {
		f.Add(text)
	}
	importer := must.Get(newImporter(playlog.Config{}, pixel.Config{}))
	f.Fuzz(func(t *testing.T, text string) {
		// The header is repeated, since text may be a header that orders the columns otherwise.
		got := run(t, importer, strings.NewReader(fill("HEADER\n"+text+"\nHEADER\nROW,first\nROW,second\"\n")))
		if ids := fmt.Sprint(got.ids()); got.err != nil || !strings.Contains(ids, "first") || !strings.Contains(ids, "second") {
			t.Errorf("got %+v", got)
		}
	})
}
