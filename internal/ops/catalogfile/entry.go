package catalogfile

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

func readPolicy(node *yaml.Node) (api.Policy, error) {
	m, err := readMapping(node, "a policy", "fcap_key", "max_impression_count", "window", "suppress", "time_zone", "starts_at", "ends_at", "active")
	if err != nil {
		return api.Policy{}, err
	}
	label, status := policy.Label(m.required("fcap_key")), m.status()
	text := PolicyText{
		Max: m.text("max_impression_count"), Window: m.window("window"), Suppress: m.window("suppress"),
		TimeZone: m.text("time_zone"), StartsAt: m.text("starts_at"), EndsAt: m.text("ends_at"),
	}
	p, err := text.Policy(status)
	return api.Policy{Label: label, Policy: p}, cmp.Or(m.err, err)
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

func (m *mapping) status() policy.Status {
	switch text := m.text("active"); strings.ToLower(text) {
	case "", "true", "yes", "on", "y", "1":
	case "false", "no", "off", "n", "0":
		return policy.Paused
	default:
		m.fail("active", "must be true or false, not %q", text)
	}
	return policy.Active
}

func readPackage(node *yaml.Node) (p catalog.Package, err error) {
	m, err := readMapping(node, "a package", "seller_agent_url", "package_id", "fcap_keys", "active")
	if err != nil {
		return p, err
	}
	sellerErr := parseInto(&p.Seller, "seller_agent_url", m.required("seller_agent_url"), seller.Parse)
	p.ID, p.Labels, p.Status = catalog.PackageID(m.required("package_id")), m.labels(), m.status()
	return p, cmp.Or(m.err, sellerErr)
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
