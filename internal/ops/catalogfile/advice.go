package catalogfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"example.com/capline/pkg/policy"
)

// pasted is what editors, chats and web pages put into YAML, and the parser's errors do not name.
var pasted = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown code fence: delete it"},
	{regexp.MustCompile(`(?m)^[ \t]*/[/*]`), "is a comment: JSON has none, and YAML's start with #"},
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "is indented with a tab: YAML takes only spaces"},
	{regexp.MustCompile(`(?m)^[ -]*(\w+:)?[\x{A0}\x{3000}]`), "has a no-break or wide space: type a plain one"},
}

// explainSyntax says why text could not be parsed, given the YAML parser's error.
func explainSyntax(text []byte, yamlErr error) error {
	lineAt := func(offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		if broken, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, new(jsontext.Value))); ok {
			return fmt.Errorf("line %d is not JSON: %w", lineAt(int(broken.ByteOffset)), broken.Err)
		}
	}
	for _, p := range pasted {
		if at := p.pattern.FindIndex(text); at != nil {
			return fmt.Errorf("line %d %s", lineAt(at[0]), p.advice)
		}
	}
	return fmt.Errorf("the file is neither YAML nor JSON: %s", strings.TrimPrefix(yamlErr.Error(), "yaml: "))
}

// disguised is what looks like a plain space, a hyphen, a quote or nothing.
var disguised = regexp.MustCompile(`[\x{A0}\x{AD}\x{2000}-\x{200B}\x{200E}-\x{2013}\x{202F}\x{2060}\x{FEFF}]|^[“”‘’„].*[“”‘’]$`)

// warn finds what is valid but would cap nothing: an id that only looks like
// the seller's, and a label that differs from a policy's only in case.
func (s *Source) warn() {
	known, byLowerCase := map[policy.Label]bool{}, map[string]policy.Label{}
	for _, p := range s.File.Policies {
		known[p.Label], byLowerCase[strings.ToLower(string(p.Label))] = true, p.Label
	}
	for i, p := range s.File.Packages {
		add := func(field, format string, args ...any) {
			s.Warnings = append(s.Warnings, problemAt(lineOf(s.nodes[Packages][i], field), field, fmt.Sprintf(format, args...)))
		}
		if id := string(p.ID); disguised.MatchString(id) || !norm.NFC.IsNormalString(id) {
			add("package_id", "%+q has a look-alike character, and must match the seller's id byte for byte: retype it", id)
		}
		for _, label := range p.Labels {
			if known[label] {
				continue
			}
			known[label] = true
			if like, ok := byLowerCase[strings.ToLower(string(label))]; ok {
				add("fcap_keys", "%s has no policy here, but %s has: labels are case-sensitive", label, like)
			}
		}
	}
}
