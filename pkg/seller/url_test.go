package seller_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/capline/pkg/seller"
)

func ExampleParse() {
	for _, text := range []string{"HTTPS://Seller.example:443", "seller.example/a/../agent", "ftp://seller.example"} {
		url, err := seller.Parse(text)
		fmt.Printf("%q %v\n", url, err)
	}
	// Output:
	// "https://seller.example/" <nil>
	// "https://seller.example/agent" <nil>
	// "" the seller URL must start with https:// or http://
}

var spellings = map[string]seller.URL{
	"\tads.example\r\n":                  "https://ads.example/",
	"ads.example:8443/Agent":             "https://ads.example:8443/Agent",
	"Http://ADS.example.:0080#top":       "http://ads.example/",
	"https://ads.example:/":              "https://ads.example/",
	"https://me:pw@ads.example:80":       "https://ads.example:80/",
	"https://Straße.example":             "https://xn--strae-oqa.example/",
	"https://[FE80::A]:443/":             "https://[fe80::a]/",
	"https://127.0.0.1:9000/mcp":         "https://127.0.0.1:9000/mcp",
	"https://ads.example/x/%2e%2E/y/.":   "https://ads.example/y/",
	"https://ads.example/../x//y":        "https://ads.example/x//y",
	"https://ads.example/%5f%c3%a9?z&a+": "https://ads.example/_%C3%A9?z&a+",
	"ads.example/via/https://b.example":  "https://ads.example/via/https://b.example",
}

func TestEverySpellingOfASellerGivesOneURL(t *testing.T) {
	for text, want := range spellings {
		if got, err := seller.Parse(text); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestBadURLIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                          "empty",
		"ads example":               "space",
		"https://ads.example/\x00":  "control",
		"https:/ads.example":        "https://",
		"mailto://ads.example":      "https://",
		"https://":                  "no host",
		"https://ads..example":      "domain name",
		"{SELLER}":                  "domain name",
		"https://ads.example:70000": "port",
		"https://[::1%25lo]":        "IPv6",
		"https://ads.example/50%":   "hex digits",
		"https://ads.example/%4?1":  "hex digits",
		strings.Repeat("a", 2049):   "longer",
	} {
		if _, err := seller.Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q: got %v, want %q", text, err, cause)
		}
	}
}

func TestAdCPsVectorsPass(t *testing.T) {
	path := os.Getenv("CAPLINE_TEST_URL_VECTORS")
	if path == "" {
		t.Skip("CAPLINE_TEST_URL_VECTORS does not name AdCP's URL canonicalization vectors")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var vectors struct {
		Cases []struct {
			Name   string
			Input  string `json:"input_url"`
			Want   string `json:"expected_target_uri"`
			Reject bool
		}
	}
	if err := json.Unmarshal(text, &vectors); err != nil || len(vectors.Cases) == 0 {
		t.Fatalf("%d cases, %v", len(vectors.Cases), err)
	}
	for _, c := range vectors.Cases {
		if got, err := seller.Parse(c.Input); (err != nil) != c.Reject || string(got) != c.Want {
			t.Errorf("%s: got %q, %v; want %q", c.Name, got, err, c.Want)
		}
	}
}

func FuzzCanonicalURLIsItsOwnCanonicalForm(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		once, err := seller.Parse(text)
		if err != nil {
			return
		}
		if twice, err := seller.Parse(string(once)); err != nil || twice != once {
			t.Fatalf("%q gives %q, and that gives %q, %v", text, once, twice, err)
		}
	})
}
