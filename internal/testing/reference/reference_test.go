package reference_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/capline/internal/testing/reference"
)

const root = "../../.."

var update = flag.Bool("update", false, "write docs/settings.md and the schemas")

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheSettingsPageIsCurrent(t *testing.T) {
	const path = root + "/docs/settings.md"
	page, err := reference.Page()
	if err == nil && *update {
		err = os.WriteFile(path, []byte(page), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if read(t, path) != page {
		t.Error("docs/settings.md is out of date: run `make docs`")
	}
}

var (
	link     = regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
	variable = regexp.MustCompile(`\bCAPLINE_[A-Z_]*[A-Z]\b`)
	testName = regexp.MustCompile(`\b(Test|Fuzz|Benchmark)[A-Z]\w+`)
)

func TestTheManualNamesOnlyPagesSettingsAndTestsThatExist(t *testing.T) {
	var tests strings.Builder
	err := filepath.WalkDir(root, func(path string, _ os.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			tests.WriteString(read(t, path))
		}
		return err
	})
	pages, _ := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	settings := read(t, root+"/docs/settings.md")
	for _, path := range append(pages, root+"/README.md") {
		text := read(t, path)
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), match[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		for _, name := range variable.FindAllString(text, -1) {
			if !strings.Contains(settings, "`"+name+"`") && !strings.HasPrefix(name, "CAPLINE_TEST_") {
				t.Errorf("%s names %s, which no program reads", path, name)
			}
		}
		for _, name := range testName.FindAllString(text, -1) {
			if !strings.Contains(tests.String(), "func "+name+"(") {
				t.Errorf("%s names %s, which does not exist", path, name)
			}
		}
	}
}
