package event

import (
	"cmp"
	"errors"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// AppendChange appends a record of the policy-changes topic to b, as
// MessagePack. A policy's or a package's fields stand beside "kind" and "at",
// under the names that the management API gives them.
func AppendChange(b []byte, c catalog.Change) []byte {
	var w *writer
	switch c.Kind {
	case catalog.PutPolicy:
		w = beginPolicy(b, c)
	case catalog.DeletePolicy:
		w = beginChange(b, c, 1)
		w.textField("fcap_key", string(c.Label))
	case catalog.PutPackage:
		w = beginPackage(b, c, 2)
		w.listField("fcap_keys", len(c.Package.Labels))
		for _, label := range c.Package.Labels {
			w.text(string(label))
		}
		w.flagField("active", c.Package.Status == policy.Active)
	case catalog.DeletePackage:
		w = beginPackage(b, c, 0)
	case catalog.Erase:
		w = beginChange(b, c, 1)
		w.keysField("identities", c.Identities)
	default:
		w = beginChange(b, c, 0)
	}
	return w.end()
}

func beginChange(b []byte, c catalog.Change, fields int) *writer {
	w := begin(b, 2+fields)
	w.textField("kind", string(c.Kind))
	w.numberField("at", c.At)
	return w
}

func beginPackage(b []byte, c catalog.Change, fields int) *writer {
	w := beginChange(b, c, 2+fields)
	w.textField("seller_agent_url", string(c.Package.Seller))
	w.textField("package_id", string(c.Package.ID))
	return w
}

func beginPolicy(b []byte, c catalog.Change) *writer {
	p := c.Policy
	starts, ends := formatTime(p.StartsAt), formatTime(p.EndsAt)
	w := beginChange(b, c, 3+present(string(p.Window.Unit), string(p.Suppress.Unit), p.TimeZone, starts, ends))
	w.textField("fcap_key", string(c.Label))
	w.windowField("window", p.Window)
	w.numberField("max_impression_count", int64(p.Max))
	w.windowField("suppress", p.Suppress)
	w.optionalField("time_zone", p.TimeZone)
	w.optionalField("starts_at", starts)
	w.optionalField("ends_at", ends)
	w.flagField("active", p.Status == policy.Active)
	return w
}

func (w *writer) windowField(name string, window policy.Window) {
	if window.Unit != "" {
		w.text(name)
		w.object(2)
		w.numberField("interval", int64(window.Interval))
		w.textField("unit", string(window.Unit))
	}
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func parseTime(field string, value text) (t time.Time, err error) {
	if len(value) > 0 && t.UnmarshalText(value) != nil {
		return t, invalid(field, errors.New("must be a time in RFC 3339"))
	}
	return t, nil
}

type wireChange struct {
	V      number `json:"v"`
	Kind   text   `json:"kind"`
	At     number `json:"at"`
	Active *bool  `json:"active"`

	Label    text       `json:"fcap_key"`
	Window   wireWindow `json:"window"`
	Max      number     `json:"max_impression_count"`
	Suppress wireWindow `json:"suppress"`
	TimeZone text       `json:"time_zone"`
	StartsAt text       `json:"starts_at"`
	EndsAt   text       `json:"ends_at"`

	Seller  text   `json:"seller_agent_url"`
	Package text   `json:"package_id"`
	Labels  []text `json:"fcap_keys"`

	Identities []text `json:"identities"`
}

type wireWindow struct {
	Interval number `json:"interval"`
	Unit     text   `json:"unit"`
}

func (w *wireWindow) read(name []byte, r *reader) {
	switch string(name) {
	case "interval":
		w.Interval = r.number()
	case "unit":
		w.Unit = r.text()
	default:
		r.skip()
	}
}

func (w *wireWindow) window() policy.Window {
	return policy.Window{Interval: int(w.Interval), Unit: policy.Unit(w.Unit)}
}

func (w *wireChange) version() number { return w.V }

func (w *wireChange) read(name []byte, r *reader) {
	switch string(name) {
	case "v":
		w.V = r.number()
	case "kind":
		w.Kind = r.text()
	case "at":
		w.At = r.number()
	case "active":
		w.Active = r.flag()
	case "fcap_key":
		w.Label = r.text()
	case "window":
		r.fields(w.Window.read)
	case "max_impression_count":
		w.Max = r.number()
	case "suppress":
		r.fields(w.Suppress.read)
	case "time_zone":
		w.TimeZone = r.text()
	case "starts_at":
		w.StartsAt = r.text()
	case "ends_at":
		w.EndsAt = r.text()
	case "seller_agent_url":
		w.Seller = r.text()
	case "package_id":
		w.Package = r.text()
	case "fcap_keys":
		w.Labels = list(r, nil, (*reader).text)
	case "identities":
		w.Identities = list(r, nil, (*reader).text)
	default:
		r.skip()
	}
}

func (w *wireChange) status() policy.Status { return policy.StatusOf(w.Active == nil || *w.Active) }

func (w *wireChange) policy() (policy.Policy, error) {
	starts, startErr := parseTime("starts_at", w.StartsAt)
	ends, endErr := parseTime("ends_at", w.EndsAt)
	return policy.Policy{
		Window: w.Window.window(), Max: int(w.Max), Suppress: w.Suppress.window(),
		TimeZone: string(w.TimeZone), StartsAt: starts, EndsAt: ends, Status: w.status(),
	}, cmp.Or(startErr, endErr)
}

// Change reads a record of the policy-changes topic. Any error is a *Rejection.
func (d *Decoder) Change(value []byte, format Format) (catalog.Change, error) {
	var w wireChange
	if err := d.decode(value, format, &w); err != nil {
		return catalog.Change{}, err
	}
	c := catalog.Change{Kind: catalog.Kind(w.Kind), At: int64(w.At), Label: policy.Label(w.Label)}
	var err error
	switch c.Kind {
	case catalog.PutPackage, catalog.DeletePackage:
		// A start reads every change ever made, so these are checked through the caches.
		c.Package, err = d.changedPackage(&w)
		return c, err
	case catalog.PutPolicy:
		c.Policy, err = w.policy()
	case catalog.Erase:
		c.Identities, err = parseKeys(w.Identities)
	case catalog.DeletePolicy, catalog.Repair:
	}
	if err != nil {
		return catalog.Change{}, err
	}
	if err := c.Validate(); err != nil {
		return catalog.Change{}, &Rejection{InvalidField, err.Error()}
	}
	return c, nil
}

func (d *Decoder) changedPackage(w *wireChange) (p catalog.Package, err error) {
	p.ID, p.Status = catalog.PackageID(w.Package), w.status()
	if p.Seller, err = d.sellers.get(w.Seller, seller.Parse); err != nil {
		return p, invalid("seller_agent_url", err)
	}
	if err := p.ID.Validate(); err != nil {
		return p, invalid("package_id", err)
	}
	if len(w.Labels) > catalog.MaxLabels {
		return p, invalid("fcap_keys", errors.New("holds too many labels"))
	}
	for _, raw := range w.Labels {
		label, err := d.labels.get(raw, policy.ParseLabel)
		if err != nil {
			return p, invalid("fcap_keys", err)
		}
		p.Labels = append(p.Labels, label)
	}
	return p, nil
}
