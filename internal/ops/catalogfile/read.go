package catalogfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// MaxSize is the largest catalog, in bytes: about 500,000 packages with two labels each.
const MaxSize = 64 << 20

// maxProblems is how many are found before the rest of a file is left unread.
const maxProblems = 1000

// Problem is something to mend at one line of a file.
type Problem struct { //nolint:errname // A warning is one too.
	Line int `json:"line"`
	api.Problem
}

func problemAt(line int, field, message string) Problem {
	return Problem{line, api.Problem{Field: field, Message: message}}
}

// Error gives the field and the message, without the line.
func (p Problem) Error() string { return p.String() }

// Source is a file as it was read.
type Source struct {
	// File must not be used unless there are no Problems.
	File api.File
	// Problems are in the order of their lines.
	Problems []Problem
	// Warnings are valid, but unlikely to be meant.
	Warnings []Problem

	// nodes holds the node of each of File's policies and packages.
	nodes map[Section][]*yaml.Node
	// seen holds the same nodes. repeats counts those that an alias lists again, each of which Check will refuse.
	seen    map[*yaml.Node]bool
	repeats int
}

// Read reads and checks a catalog in YAML or JSON, in UTF-8 or in UTF-16 with a
// byte order mark. Several documents make one catalog. The error is for a file
// that cannot be read at all; what is wrong inside it is in Source.Problems.
//
// Values are read as the text that was typed, so the ids 007, 1e3 and no stay as they are.
func Read(r io.Reader, retention policy.Retention) (*Source, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxSize:
		return nil, fmt.Errorf("a catalog file has at most %d MB", MaxSize>>20)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("the file is not UTF-8 text: save it as UTF-8")
	}
	s := &Source{File: api.File{Version: api.FileVersion, Policies: []api.Policy{}, Packages: []catalog.Package{}}, nodes: map[Section][]*yaml.Node{}, seen: map[*yaml.Node]bool{}}
	if root := parseJSON(text); root != nil {
		s.readDocument(root)
	} else if err := s.readYAML(text); err != nil {
		return nil, err
	}
	unread := s.givenUp()
	for _, fault := range Check(s.File, &catalog.Snapshot{}, retention) {
		s.note(s.nodes[fault.Section][fault.Index], fault.Err)
	}
	slices.SortStableFunc(s.Problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if unread {
		last := s.Problems[len(s.Problems)-1].Line
		s.Problems = append(s.Problems, problemAt(last, "", fmt.Sprintf("after %d problems, the rest of the file was not read", maxProblems)))
	}
	s.warn()
	return s, nil
}

// Locate turns a fault that the management API found, at a field such as
// "policies[3].window", into a Problem. Its Line is zero if the file has no such policy or package.
func (s *Source) Locate(field, message string) Problem {
	section, rest, _ := strings.Cut(field, "[")
	index, name, _ := strings.Cut(rest, "].")
	items := s.nodes[Section(section)]
	if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(items) {
		return problemAt(lineOf(items[i], name), name, message)
	}
	return problemAt(0, field, message)
}

// note records an error in an item, at the line of its field if it names one.
func (s *Source) note(item *yaml.Node, err error) {
	problem, placed := errors.AsType[Problem](err)
	if fault, ok := errors.AsType[*policy.FieldError](err); ok {
		problem = problemAt(lineOf(item, fault.Field), fault.Field, fault.Err.Error())
	} else if !placed {
		problem = problemAt(item.Line, "", err.Error())
	}
	s.Problems = append(s.Problems, problem)
}

// readYAML measures every document before it reads one: an alias can refer to an earlier document.
func (s *Source) readYAML(text []byte) error {
	var roots []*yaml.Node
	anchors, size := anchorSizes{}, 0
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return explainSyntax(text, err)
		}
		root := document.Content[0]
		if size += anchors.expandedSize(root); size > maxExpanded {
			return errAliases
		}
		if !isNull(root) {
			roots = append(roots, root)
		}
	}
	for _, root := range roots {
		s.readDocument(root)
	}
	return nil
}

// givenUp reports whether so much is wrong that reading on would only cost memory.
func (s *Source) givenUp() bool { return len(s.Problems)+s.repeats >= maxProblems }

func (s *Source) readDocument(root *yaml.Node) {
	if isNull(root) || s.givenUp() {
		return
	}
	top, err := readMapping(root, "the file", "version", "policies", "packages", "$schema")
	if err != nil {
		s.note(root, err)
		return
	}
	if version := top.text("version"); version != "" && strings.TrimSuffix(version, ".0") != strconv.Itoa(api.FileVersion) {
		top.fail("version", "this program reads version %d, not %s", api.FileVersion, version)
	}
	s.File.Policies = readItems(s, s.File.Policies, Policies, top.list("policies"), readPolicy)
	s.File.Packages = readItems(s, s.File.Packages, Packages, top.list("packages"), readPackage)
	if top.err != nil {
		s.note(root, top.err)
	}
}

func readItems[T any](s *Source, into []T, section Section, nodes []*yaml.Node, read func(*yaml.Node) (T, error)) []T {
	for _, node := range nodes {
		if s.givenUp() {
			break
		}
		if node = resolve(node); isNull(node) {
			continue
		}
		item, err := read(node)
		if err != nil {
			s.note(node, err)
			continue
		}
		if s.seen[node] {
			s.repeats++
		}
		s.seen[node] = true
		into, s.nodes[section] = append(into, item), append(s.nodes[section], node)
	}
	return into
}
