package event

import (
	"errors"
	"fmt"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// CapType says why a Cap event was published.
type CapType string

// The types of Cap event.
const (
	// Fire raises entries because an impression reached a cap.
	Fire CapType = "fire"
	// Extend raises or creates entries because the catalog changed.
	Extend CapType = "extend"
	// Delete says that some entry is too long, and has the identity's cap state recomputed.
	Delete CapType = "delete"
)

// MaxCaps is the most caps in one event. With the longest labels that is 140 kB, under MaxSize.
const MaxCaps = 500

// Cap is a change to one identity's cap state, as the cap-fires topic holds it.
type Cap struct {
	Type     CapType
	Identity identity.Key
	// Revision is the catalog's, under which the event was computed.
	Revision catalog.Revision
	// Caps is empty for Delete.
	Caps []policy.Cap
	// RestsOn stands for the identities whose logs gave the caps. Only their erasure outdates the event.
	RestsOn identity.Signature
}

// Append appends the event to b, as MessagePack.
func (c *Cap) Append(b []byte) []byte {
	w := begin(b, 5)
	w.textField("type", string(c.Type))
	w.text("identity")
	w.key(c.Identity)
	w.numberField("revision", int64(c.Revision))
	w.numberField("rests_on", int64(c.RestsOn))
	w.listField("caps", len(c.Caps))
	for _, one := range c.Caps {
		w.object(2)
		w.textField("fcap_key", string(one.Label))
		w.numberField("expire_at", one.Until)
	}
	return w.end()
}

type wireCap struct {
	V        number         `json:"v"`
	Type     text           `json:"type"`
	Identity text           `json:"identity"`
	Revision number         `json:"revision"`
	RestsOn  number         `json:"rests_on"`
	Caps     []wireLabelCap `json:"caps"`
}

type wireLabelCap struct {
	Label    text   `json:"fcap_key"`
	ExpireAt number `json:"expire_at"`
}

func (w *wireCap) version() number { return w.V }

func (w *wireCap) read(name []byte, r *reader) {
	switch string(name) {
	case "v":
		w.V = r.number()
	case "type":
		w.Type = r.text()
	case "identity":
		w.Identity = r.text()
	case "revision":
		w.Revision = r.number()
	case "rests_on":
		w.RestsOn = r.number()
	case "caps":
		w.Caps = list(r, w.Caps, readLabelCap)
	default:
		r.skip()
	}
}

func readLabelCap(r *reader) (c wireLabelCap) {
	r.fields(func(name []byte, r *reader) {
		switch string(name) {
		case "fcap_key":
			c.Label = r.text()
		case "expire_at":
			c.ExpireAt = r.number()
		default:
			r.skip()
		}
	})
	return c
}

// Cap reads a record of the cap-fires topic. Any error is a *Rejection.
func (d *Decoder) Cap(value []byte, format Format) (Cap, error) {
	w := &d.cap
	clear(w.Caps)
	*w = wireCap{Caps: w.Caps[:0]}
	if err := d.decode(value, format, w); err != nil {
		return Cap{}, err
	}
	c := Cap{Revision: catalog.Revision(w.Revision), RestsOn: identity.Signature(max(0, w.RestsOn))}
	for _, known := range [...]CapType{Fire, Extend, Delete} {
		if string(w.Type) == string(known) {
			c.Type = known
		}
	}
	if c.Type == "" {
		return Cap{}, invalid("type", errors.New("must be fire, extend or delete"))
	}
	if err := c.Identity.UnmarshalText(w.Identity); err != nil {
		return Cap{}, invalid("identity", err)
	}
	if len(w.Caps) > MaxCaps {
		return Cap{}, invalid("caps", fmt.Errorf("holds at most %d caps, and has %d", MaxCaps, len(w.Caps)))
	}
	if len(w.Caps) > 0 {
		c.Caps = make([]policy.Cap, len(w.Caps))
	}
	for i, one := range w.Caps {
		label, err := d.labels.get(one.Label, policy.ParseLabel)
		if err != nil {
			return Cap{}, invalid("fcap_key", err)
		}
		if one.ExpireAt <= 0 || one.ExpireAt > LastSecond {
			return Cap{}, invalid("expire_at", errors.New("must be a time in Unix seconds"))
		}
		c.Caps[i] = policy.Cap{Label: label, Until: int64(one.ExpireAt)}
	}
	return c, nil
}

// Deletes returns an event for each key that has its cap state recomputed.
func Deletes(revision catalog.Revision, keys []identity.Key) []Cap {
	events := make([]Cap, len(keys))
	for i, key := range keys {
		events[i] = Cap{Type: Delete, Identity: key, Revision: revision}
	}
	return events
}
