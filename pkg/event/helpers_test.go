package event_test

import (
	"encoding/json"
	"errors"
	"flag"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// TestMain seeds the property tests. -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	must.Get(0, errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")))
	m.Run()
}

func reasonOf(err error) event.Reason {
	if rejection, ok := errors.AsType[*event.Rejection](err); ok {
		return rejection.Reason
	}
	return ""
}

// object is an event as a program in another language holds it.
type object = map[string]any

func encode(o object, format event.Format) []byte {
	if format == event.JSON {
		return must.Get(json.Marshal(o))
	}
	return must.Get(msgpack.Marshal(o))
}

// generic reads MessagePack with the library alone.
func generic(value []byte) (o object) {
	must.Get(0, msgpack.Unmarshal(value, &o))
	return o
}

var formats = []event.Format{event.MessagePack, event.JSON}

// kind is one of the four events, with its type erased so that one test covers all.
type kind struct {
	name   string
	decode func(*event.Decoder, []byte, event.Format) (any, error)
	encode func(any) []byte
	valid  *rapid.Generator[any]
}

func kindOf[E any](name string, decode func(*event.Decoder, []byte, event.Format) (E, error), write func(*E, []byte) []byte, valid func(*rapid.T) E) kind {
	return kind{
		name: name,
		decode: func(d *event.Decoder, value []byte, format event.Format) (any, error) {
			return decode(d, value, format)
		},
		encode: func(e any) []byte { return write(new(e.(E)), nil) },
		valid:  rapid.Custom(valid).AsAny(),
	}
}

var (
	exposures = kindOf("exposure", (*event.Decoder).Exposure, (*event.Exposure).Append, drawExposure)
	pixels    = kindOf("pixel", (*event.Decoder).Pixel, (*event.Pixel).Append, drawPixel)
	caps      = kindOf("cap", (*event.Decoder).Cap, (*event.Cap).Append, drawCap)
	changes   = kindOf("policy-change", (*event.Decoder).Change, func(c *catalog.Change, b []byte) []byte { return event.AppendChange(b, *c) }, drawChange)
	kinds     = []kind{exposures, pixels, caps, changes}
)

var (
	times  = rapid.Int64Range(1, 1<<45)
	labels = rapid.Map(rapid.StringMatching(`[a-z]{1,20}:[A-Z0-9_-]{1,40}`), func(s string) policy.Label { return policy.Label(s) })
	keys   = rapid.Map(rapid.SliceOfN(rapid.Byte(), identity.KeySize, identity.KeySize), func(b []byte) identity.Key { return identity.Key(b) })
)

// some draws up to most values. Decoders give nil for none.
func some[T any](t *rapid.T, of *rapid.Generator[T], most int) []T {
	return append([]T(nil), rapid.SliceOfN(of, 0, most).Draw(t, "list")...)
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

func drawRef(t *rapid.T) catalog.Ref {
	return catalog.Ref{
		Seller: must.Get(seller.Parse(rapid.StringMatching(`[a-z]{1,9}\.example/[a-z]{0,40}`).Draw(t, "seller"))),
		ID:     catalog.PackageID(rapid.StringMatching(`[a-zé"\\:0-9-]{1,60}`).Draw(t, "package")),
	}
}

func drawExposure(t *rapid.T) event.Exposure {
	return event.Exposure{
		ID: rapid.StringN(1, -1, event.MaxIDLength).Draw(t, "id"), At: times.Draw(t, "at"), Package: drawRef(t),
		Identities: some(t, keys, identity.MaxPerImpression), Nonce: oneOf(t, "", event.NewNonce([8]byte{0xab, 7})), Country: oneOf(t, "", "DE"),
	}
}

func drawPixel(t *rapid.T) event.Pixel {
	return event.Pixel{ID: rapid.String().Draw(t, "id"), URL: "/imp?" + rapid.String().Draw(t, "query"), At: times.Draw(t, "at")}
}

func drawCap(t *rapid.T) event.Cap {
	one := rapid.Custom(func(t *rapid.T) policy.Cap {
		return policy.Cap{Label: labels.Draw(t, "label"), Until: rapid.Int64Range(1, 1<<37).Draw(t, "until")}
	})
	return event.Cap{
		Type: oneOf(t, event.Fire, event.Extend, event.Delete), Identity: keys.Draw(t, "key"),
		Revision: catalog.Revision(rapid.Int64Range(0, 1<<40).Draw(t, "revision")), Caps: some(t, one, 20),
	}
}

func drawChange(t *rapid.T) catalog.Change {
	c := catalog.Change{At: times.Draw(t, "at")}
	c.Kind = oneOf(t, catalog.PutPolicy, catalog.DeletePolicy, catalog.PutPackage, catalog.DeletePackage, catalog.Erase, catalog.Block, catalog.Unblock, catalog.Repair)
	status := oneOf(t, policy.StatusOf(true), policy.StatusOf(false))
	switch start := time.Date(2027, 1, 1, 0, 0, 0, 5e8, time.UTC); c.Kind {
	case catalog.PutPolicy:
		c.Label, c.Policy = labels.Draw(t, "label"), oneOf(t,
			policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Months}, Max: policy.MaxImpressions, TimeZone: "Asia/Tokyo"},
			policy.Policy{Suppress: policy.Window{Interval: 90, Unit: policy.Seconds}},
			policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Campaign}, Max: 3, StartsAt: start, EndsAt: start.AddDate(0, 0, 9), Suppress: policy.Window{Interval: 1, Unit: policy.Weeks}})
		c.Policy.Status = status
	case catalog.DeletePolicy:
		c.Label = labels.Draw(t, "label")
	case catalog.PutPackage:
		c.Package = catalog.Package{Ref: drawRef(t), Labels: some(t, labels, catalog.MaxLabels), Status: status}
	case catalog.DeletePackage:
		c.Package.Ref = drawRef(t)
	case catalog.Erase:
		c.Identities, c.UpTo = append(some(t, keys, 20), keys.Draw(t, "key")), oneOf[int64](t, 0, start.UnixMilli())
	case catalog.Block, catalog.Unblock:
		c.Identities, c.Cause = append(some(t, keys, 20), keys.Draw(t, "key")), oneOf(t, "", catalog.Shared)
	case catalog.Repair:
	}
	return c
}
