package catalogfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mapping is a YAML mapping's fields by name. Its methods keep their first error.
type mapping struct {
	node   *yaml.Node
	fields map[string]*yaml.Node
	err    error
}

// readMapping reads a mapping whose keys, in any case, are among names. Keys
// that start with "x-" are the user's own, such as a place for anchors.
func readMapping(node *yaml.Node, what string, names ...string) (*mapping, error) {
	m := &mapping{node: node, fields: make(map[string]*yaml.Node, len(names))}
	if node.Kind != yaml.MappingNode {
		return nil, problemAt(node.Line, "", fmt.Sprintf("%s is a mapping with the fields %s", what, strings.Join(names, ", ")))
	}
	// Anchors can refer to themselves, or multiply.
	merges := 16
	return m, m.add(node, names, &merges)
}

// add takes the fields that m lacks from a mapping, and then from those that it merges in with <<.
func (m *mapping) add(node *yaml.Node, names []string, merges *int) error {
	var own []string
	var bases []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], resolve(pair[1])
		switch name := nameOf(key); {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			bases = append(bases, value.Content...)
		case key.Tag == "!!merge":
			bases = append(bases, value)
		case strings.HasPrefix(name, "x-"):
		case !slices.Contains(names, name):
			return problemAt(key.Line, key.Value, "is not a field; the fields here are "+strings.Join(names, ", "))
		case slices.Contains(own, name):
			return problemAt(key.Line, name, "is given twice")
		default:
			if own = append(own, name); m.fields[name] == nil {
				m.fields[name] = value
			}
		}
	}
	for _, base := range bases {
		if *merges--; *merges < 0 || resolve(base).Kind != yaml.MappingNode {
			return problemAt(node.Line, "<<", "takes mappings, and at most 16 in all")
		}
		if err := m.add(resolve(base), names, merges); err != nil {
			return err
		}
	}
	return nil
}

func (m *mapping) fail(name, format string, args ...any) {
	if m.err == nil {
		m.err = problemAt(lineOf(m.node, name), name, fmt.Sprintf(format, args...))
	}
}

// get returns a field, or nil if it is left out or null.
func (m *mapping) get(name string) *yaml.Node {
	if node := m.fields[name]; node != nil && !isNull(node) {
		return node
	}
	return nil
}

// text returns a field as it was typed, or "" if it is left out.
func (m *mapping) text(name string) string {
	node := m.get(name)
	if node == nil {
		return ""
	}
	if node.Kind != yaml.ScalarNode {
		m.fail(name, "must be one value, not a list or a mapping")
	}
	return strings.TrimSpace(node.Value)
}

func (m *mapping) required(name string) string {
	text := m.text(name)
	if node := m.fields[name]; node != nil && isNull(node) && node.Value != "" {
		m.fail(name, "%s means no value: put it in quotes if it is a name", node.Value)
	} else if text == "" {
		m.fail(name, "is missing")
	}
	return text
}

func (m *mapping) list(name string) []*yaml.Node {
	node := m.get(name)
	if node == nil {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		m.fail(name, "must be a list, with a dash before each item")
		return nil
	}
	return node.Content
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

func nameOf(key *yaml.Node) string { return strings.ToLower(strings.TrimSpace(key.Value)) }

// lineOf returns the line of a mapping's field, or of the mapping if it has none such.
func lineOf(node *yaml.Node, name string) int {
	for pair := range slices.Chunk(node.Content, 2) {
		if nameOf(pair[0]) == name {
			return pair[0].Line
		}
	}
	return node.Line
}
