package catalogfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

var sample = string(must.Get(os.ReadFile("testdata/catalog.yaml")))

func edited(pairs ...string) string {
	text := strings.NewReplacer(pairs...).Replace(sample)
	if text == sample {
		panic("the sample has no " + pairs[0])
	}
	return text
}

// problemsOf returns all that is wrong with a file, as "line: message".
func problemsOf(text string) (api.File, string) {
	source, err := catalogfile.Read(strings.NewReader(text), policy.DefaultRetention)
	if err != nil {
		return api.File{}, err.Error()
	}
	var problems string
	for _, p := range source.Problems {
		problems += fmt.Sprintf("%d: %v\n", p.Line, p)
	}
	return source.File, problems
}

func read(t testing.TB, text string) api.File {
	t.Helper()
	file, problems := problemsOf(text)
	if problems != "" {
		t.Fatalf("%s\nin:\n%s", problems, text)
	}
	return file
}

func snapshotOf(file api.File) *catalog.Snapshot {
	var empty catalog.Snapshot
	return empty.Apply(catalogfile.Changes(file, &empty, false)...)
}

func written(file api.File) string {
	var out strings.Builder
	if err := catalogfile.WriteYAML(&out, file); err != nil {
		panic(err)
	}
	return out.String()
}

func TestTheSampleIsReadAsItIsWritten(t *testing.T) {
	const want = `{"version":1,"policies":[` +
		`{"fcap_key":"advertiser:13","max_impression_count":1000,"window":{"interval":7,"unit":"days"},"time_zone":"Europe/Berlin","active":true},` +
		`{"fcap_key":"campaign:42","max_impression_count":5,"window":{"interval":1,"unit":"days"},"suppress":{"interval":30,"unit":"minutes"},"active":true},` +
		`{"fcap_key":"campaign:spring","max_impression_count":10,"window":{"interval":1,"unit":"campaign"},` +
		`"starts_at":"2027-03-01T00:00:00Z","ends_at":"2027-03-29T00:00:00+02:00","active":false}],"packages":[` +
		`{"seller_agent_url":"https://seller-a.example/","package_id":"pkg-42","fcap_keys":["campaign:42","advertiser:13"],"active":true},` +
		`{"seller_agent_url":"https://seller-b.example/","package_id":"Frühling #1","fcap_keys":["campaign:spring"],"active":false}]}`
	if got := string(must.Get(json.Marshal(read(t, sample)))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFilesAsPeopleSaveAndTypeThemSayTheSame(t *testing.T) {
	clean := read(t, sample)
	for name, text := range map[string]string{
		"byte order mark": "\ufeff" + sample,
		"UTF-16":          must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)),
		"CRLF":            edited("\n", "\r\n"),
		"letter case":     edited("policies", "Policies", "package_id", "PACKAGE_ID", "days", "Days", "false", "FALSE", "1d", "1D"),
		"words":           edited("false", "no", "1d", "1 day", "unit: days", "unit: day"),
		"numbers":         edited("count: 10\n", "count: 010\n", "count: 5", `count: "5"`, "interval: 7", "interval: 7.0"),
		"times":           edited(`"2027-03-01T00:00:00Z"`, "2027-03-01", `"2027-03-29T00:00:00+02:00"`, "2027/3/28 22:00 UTC"),
		"labels":          edited("[campaign:42, advertiser:13]", "advertiser:13, campaign:42", "\n      - campaign:spring", " campaign:spring"),
		"documents":       "---\n" + edited("packages:", "---\n# nothing\n---\npackages:") + "...\n",
		"anchors":         "x-base: &base {window: 1d, max_impression_count: 9}\n" + edited("    window: 1d", "    <<: *base\n    x-owner: Kim"),
		"exported":        written(clean),
		"JSON":            string(must.Get(json.Marshal(clean))),
		"JSON with tabs":  strings.ReplaceAll(string(must.Get(json.MarshalIndent(clean, "", "\t"))), "/", `\/`),
	} {
		t.Run(name, func(t *testing.T) {
			if changes := catalogfile.Changes(read(t, text), snapshotOf(clean), true); len(changes) > 0 {
				t.Errorf("differs by %+v", changes)
			}
		})
	}
}

func TestAnIdStaysAsItWasTyped(t *testing.T) {
	for _, id := range []string{"007", "1e3", "no", "true", "1.10", "0x1F", "2027-01-01", "12:30", "1_000", "12345678901234567890123"} {
		file := read(t, edited("pkg-42", id))
		if got := read(t, written(file)).Packages[0].ID; string(got) != id {
			t.Errorf("%s became %s", id, got)
		}
	}
}

func TestATimeWithoutAnOffsetIsInThePolicysZone(t *testing.T) {
	file := read(t, edited(`starts_at: "2027-03-01T00:00:00Z"`, "starts_at: 2027-03-01\n    time_zone: Asia/Tokyo"))
	if got := file.Policies[2].StartsAt.UTC().Format(time.DateTime); got != "2027-02-28 15:00:00" {
		t.Errorf("starts at %s UTC", got)
	}
}

func TestAProblemNamesItsLineAndCause(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{edited("packages:", "pakages:"), "17: pakages: is not a field"},
		{edited("suppress", "cooldown"), "10: cooldown: is not a field"},
		{edited("suppress", "Window"), "10: window: is given twice"},
		{edited("version: 1", "version: 2"), "1: version: this program reads version 1"},
		{edited("count: 1000", "count: 1.000"), `4: max_impression_count: "1.000" is not a whole number`},
		{edited("count: 5", "count: 0"), "8: max_impression_count: the maximum is from 1"},
		{edited("1d", "1M"), "9: window: \"1M\" could be minutes or months"},
		{edited("1d", "2mo"), "9: window: a window of 2 months needs 62 days"},
		{edited("Europe/Berlin", "Berlin"), "6: time_zone"},
		{edited(`"2027-03-01T00:00:00Z"`, "01/03/2027"), "14: starts_at: \"01/03/2027\": "},
		{edited(`"2027-03-01T00:00:00Z"`, "2027-02-30"), "14: starts_at"},
		{edited(`"2027-03-29T00:00:00+02:00"`, "2027-03-28"), "15: ends_at: 2027-03-28 may be the last day or the day after"},
		{edited(`"2027-03-29T00:00:00+02:00"`, "2027-03-28 02:30\n    time_zone: Europe/Berlin"), "Europe/Berlin skip"},
		{edited("false", "maybe"), "16: active: must be true or false, not \"maybe\"\n25: active"},
		{edited("key: campaign:42", "key: advertiser:13"), "7: fcap_key: advertiser:13 already has a policy"},
		{sample + "  - {seller_agent_url: SELLER-A.example, package_id: pkg-42, fcap_keys: []}", "26: package_id: pkg-42 of https://seller-a.example/ is already listed"},
		{edited("pkg-42", "null"), "19: package_id: null means no value"},
		{edited("    fcap_keys: [campaign:42, advertiser:13]\n", ""), "18: fcap_keys: is missing"},
		{edited("- campaign:spring", "- campaign: spring"), "23: fcap_keys: each label is one word"},
		{edited("    window: 1d", "\twindow: 1d"), "line 9 is indented with a tab"},
		{edited("version: 1", "version:\u00a01"), "line 1 has a no-break"},
		{"```yaml\n" + sample + "```", "line 1 is a Markdown code fence"},
		{"{\n  // spring\n  \"version\": 1\n}", "line 2 is not JSON"},
		{edited("ü", "\xfc"), "save it as UTF-8"},
		{"{\n\"policies\": [],\n\"policies\": []}", "3: policies: is given twice"},
		{"- a\n- b", "1: the file is a mapping"},
		{"policies:\n  campaign:42: {}", "1: policies: must be a list"},
		{"policies:\n- &loop\n  <<: [*loop, *loop]", "2: <<: takes mappings"},
	} {
		if _, got := problemsOf(c.text); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestWhatOnlyLooksRightGivesAWarning(t *testing.T) {
	for text, want := range map[string]string{
		sample:                                 "",
		edited("[campaign:42", "[Campaign:42"): "but campaign:42 has",
		edited("ü", "u\u0308"):                 `Fru\u0308hling`,
		edited("pkg-42", "pkg\u201142"):        "look-alike",
		edited("pkg-42", "“pkg-42”"):           "look-alike",
	} {
		got := must.Get(catalogfile.Read(strings.NewReader(text), policy.DefaultRetention)).Warnings
		if (len(got) > 0) != (want != "") || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}

func TestTheSchemaAndTheReaderAgree(t *testing.T) {
	schema := jsonschema.NewCompiler().MustCompile("../../../schemas/catalog.schema.json")
	clean := read(t, sample)
	for text, valid := range map[string]bool{
		sample: true, string(must.Get(json.Marshal(clean))): true, written(clean): true, written(api.File{}): true,
		edited("1d", "1mo"): true, edited("30m", "2 weeks"): true, edited("count: 1000", "count: 10000"): true,
		edited("count: 5\n    window: 1d", "count: 0"): true, edited("count: 5", "count: 0"): false,
		edited("30m", "1mo"): false, edited("30m", "{interval: 1, unit: months}"): false, edited("1d", "0d"): false,
		edited("count: 1000", "count: 10001"): false, edited("    window: 1d\n", ""): false, edited("suppress", "cooldown"): false,
		edited("pkg-42", `"*"`): false, edited("pkg-42", strings.Repeat("p", catalog.MaxPackageIDLength+1)): false,
		edited("[campaign:42,", "[campaign,"): false, edited("version: 1", "version: 2"): false,
		edited("[campaign:42,", "["+strings.Repeat("a:b,", catalog.MaxLabels-1)): true,
		edited("[campaign:42,", "["+strings.Repeat("a:b,", catalog.MaxLabels)):   false,
	} {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		err := schema.Validate(must.Get(jsonschema.UnmarshalJSON(bytes.NewReader(must.Get(json.Marshal(document))))))
		if _, problems := problemsOf(text); (err == nil) != valid || (problems == "") != valid {
			t.Errorf("want valid = %v; the schema says %v, and the reader %q, of:\n%s", valid, err, problems, text)
		}
	}
}

func FuzzAValidFileSurvivesAnExport(f *testing.F) {
	f.Add(sample)
	f.Add(string(must.Get(json.Marshal(read(f, sample)))))
	f.Add("x-a: &a {fcap_keys: [a:b], seller_agent_url: a.example}\npackages: [{<<: *a, package_id: '~'}]")
	f.Fuzz(func(t *testing.T, text string) {
		file, problems := problemsOf(text)
		if problems != "" {
			return
		}
		if changes := catalogfile.Changes(read(t, written(file)), snapshotOf(file), true); len(changes) > 0 {
			t.Errorf("the export differs by %+v", changes)
		}
	})
}
