package catalogfile

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// jsonTree turns valid JSON into the nodes that YAML gives. The YAML parser
// knows neither JSON's \/, which PHP writes in every URL, nor its surrogate pairs.
type jsonTree struct {
	decoder *jsontext.Decoder
	text    []byte
	// line is that of the byte at offset.
	line   int
	offset int64
}

// parseJSON returns nil for text that is not one JSON value. A name that is
// given twice is left for readMapping, which knows its line.
func parseJSON(text []byte) *yaml.Node {
	if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return nil
	}
	tree := jsonTree{decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)), text: text, line: 1}
	return tree.next()
}

// next returns the next value, or nil at the end of an object or an array.
func (t *jsonTree) next() *yaml.Node {
	token, _ := t.decoder.ReadToken() // The text is valid.
	t.line += bytes.Count(t.text[t.offset:t.decoder.InputOffset()], []byte("\n"))
	t.offset = t.decoder.InputOffset()
	switch token.Kind() {
	case '}', ']':
		return nil
	case '{':
		return t.fill(&yaml.Node{Kind: yaml.MappingNode, Line: t.line})
	case '[':
		return t.fill(&yaml.Node{Kind: yaml.SequenceNode, Line: t.line})
	case 'n':
		return &yaml.Node{Kind: yaml.ScalarNode, Line: t.line, Tag: "!!null"}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Line: t.line, Value: token.String()}
	}
}

func (t *jsonTree) fill(node *yaml.Node) *yaml.Node {
	for child := t.next(); child != nil; child = t.next() {
		node.Content = append(node.Content, child)
	}
	return node
}
