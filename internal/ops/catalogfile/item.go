package catalogfile

import (
	"cmp"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func readPolicy(node *yaml.Node) (api.Policy, error) {
	m, text, err := readText[api.Policy](node, "a policy")
	if err != nil {
		return api.Policy{}, err
	}
	p, err := text.Policy()
	return api.Policy{Label: policy.Label(text["fcap_key"]), Policy: p}, cmp.Or(m.err, err)
}

func readPackage(node *yaml.Node) (p catalog.Package, err error) {
	m, text, err := readText[catalog.Package](node, "a package")
	if err != nil {
		return p, err
	}
	p.Labels, err = m.labels(), text.Fill(&p)
	return p, cmp.Or(m.err, err)
}

// readText reads a mapping that has T's fields, and returns the text of all but its lists.
func readText[T any](node *yaml.Node, what string) (*mapping, Text, error) {
	m, err := readMapping(node, what, jsonfield.Names(reflect.TypeFor[T]())...)
	if err != nil {
		return nil, nil, err
	}
	text := Text{}
	for _, f := range jsonfield.Of(reflect.TypeFor[T]()) {
		switch {
		case f.Type.Kind() == reflect.Slice:
		case f.Type == reflect.TypeFor[policy.Window]():
			text[f.Name] = m.window(f.Name)
		case f.Type.Kind() == reflect.String && !f.Optional:
			text[f.Name] = m.required(f.Name)
		default:
			text[f.Name] = m.text(f.Name)
		}
	}
	return m, text, nil
}

// window returns a window as people type it, also when the file has AdCP's {interval, unit}.
func (m *mapping) window(name string) string {
	node := m.get(name)
	if node == nil || node.Kind != yaml.MappingNode {
		return m.text(name)
	}
	parts, err := readMapping(node, "a window", "interval", "unit")
	if err != nil {
		m.err = cmp.Or(m.err, err)
		return ""
	}
	text := strings.TrimSuffix(parts.required("interval"), ".0") + " " + parts.required("unit")
	if m.err = cmp.Or(m.err, parts.err); strings.EqualFold(text, "1 campaign") {
		return string(policy.Campaign)
	}
	return text
}

// labels reads a list of labels, or one line of them with commas between.
func (m *mapping) labels() []policy.Label {
	node := m.get("fcap_keys")
	if node == nil {
		m.err = cmp.Or[error](m.err, ErrNoLabels)
		return nil
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	// Checked here too, because an alias can give one long list to every package.
	if len(items) > catalog.MaxLabels {
		m.fail("fcap_keys", "a package has at most %d labels, and this one has %d", catalog.MaxLabels, len(items))
		return nil
	}
	labels := make([]policy.Label, 0, len(items))
	for _, item := range items {
		if item = resolve(item); item.Kind != yaml.ScalarNode {
			m.fail("fcap_keys", "each label is one word, with no space after its colon, as in campaign:42")
		}
		for _, text := range strings.SplitN(item.Value, ",", catalog.MaxLabels+1) {
			labels = append(labels, policy.Label(strings.TrimSpace(text)))
		}
	}
	return labels
}
