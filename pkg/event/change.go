package event

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// bodyOf returns the struct in a change whose fields stand beside "kind" and
// "at" in its record, and those fields. Some kinds have none.
func bodyOf(c *catalog.Change) (body reflect.Value, fields []jsonfield.Field) {
	switch c.Kind {
	case catalog.PutPolicy:
		body = reflect.ValueOf(&c.Policy).Elem()
	case catalog.PutPackage:
		body = reflect.ValueOf(&c.Package).Elem()
	case catalog.DeletePackage:
		body = reflect.ValueOf(&c.Package.Ref).Elem()
	default:
		return body, nil
	}
	return body, jsonfield.Of(body.Type())
}

// AppendChange appends a record of the policy-changes topic to b, as
// MessagePack. A policy's or a package's fields have the names that they have in JSON.
func AppendChange(b []byte, c catalog.Change) []byte {
	body, fields := bodyOf(&c)
	fields = written(body, fields)
	common := 2 + present(c.By, string(c.If))
	var w *writer
	switch c.Kind {
	case catalog.PutPolicy, catalog.DeletePolicy:
		w = begin(b, common+1+len(fields))
		w.textField("fcap_key", string(c.Label))
	case catalog.Erase:
		w = begin(b, common+2)
		w.keysField("identities", c.Identities)
		w.numberField("up_to", c.UpTo)
	case catalog.Block, catalog.Unblock:
		w = begin(b, common+1+present(string(c.Cause)))
		w.optionalField("cause", string(c.Cause))
		w.keysField("identities", c.Identities)
	default:
		w = begin(b, common+len(fields))
	}
	w.textField("kind", string(c.Kind))
	w.numberField("at", c.At)
	w.optionalField("by", c.By)
	w.optionalField("if_version", string(c.If))
	w.structFields(body, fields)
	return w.end()
}

// written returns those of a struct's fields that are not left out.
func written(parent reflect.Value, fields []jsonfield.Field) []jsonfield.Field {
	return slices.DeleteFunc(slices.Clone(fields), func(f jsonfield.Field) bool { return f.Omits(parent) })
}

func (w *writer) structFields(parent reflect.Value, fields []jsonfield.Field) {
	for _, f := range fields {
		switch value := f.In(parent).Addr().Interface().(type) {
		case *time.Time:
			w.textField(f.Name, value.Format(time.RFC3339Nano))
		case *policy.Status:
			w.flagField(f.Name, *value == policy.Active)
		case *[]policy.Label:
			w.listField(f.Name, len(*value))
			for _, label := range *value {
				w.text(string(label))
			}
		default:
			w.plainField(f.Name, f.In(parent))
		}
	}
}

func (w *writer) plainField(name string, value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		w.textField(name, value.String())
	case reflect.Bool:
		w.flagField(name, value.Bool())
	case reflect.Struct:
		fields := written(value, jsonfield.Of(value.Type()))
		w.text(name)
		w.object(len(fields))
		w.structFields(value, fields)
	default:
		w.numberField(name, value.Int())
	}
}

// wireChange is a change while it is read.
type wireChange struct {
	catalog.Change
	decoder    *Decoder
	v          number
	identities []text

	// body and fields are known once the kind is. early says that another field came before that.
	body   reflect.Value
	fields []jsonfield.Field
	early  bool
	// invalid is the first value that has the right type and cannot be parsed.
	invalid error
}

func (w *wireChange) version() number { return w.v }

// UnmarshalJSON reads JSON by way of MessagePack. Capline writes no change as JSON, so this need not be fast.
func (w *wireChange) UnmarshalJSON(value []byte) error {
	var object map[string]any
	if err := json.Unmarshal(value, &object); err != nil {
		return err
	}
	if v, ok := object["v"].(float64); ok {
		w.v = number(v) // It must be known even if another field is malformed.
	}
	packed, err := msgpack.Marshal(object)
	if err != nil {
		return err
	}
	return w.decoder.reader.readEvent(packed, w)
}

func (w *wireChange) read(name []byte, r *reader) {
	switch string(name) {
	case "v":
		w.v = r.number()
	case "kind":
		w.Kind = catalog.Kind(r.text())
		w.body, w.fields = bodyOf(&w.Change)
	case "at":
		w.At = int64(r.number())
	case "by":
		w.By = string(r.text())
	case "if_version":
		w.If = catalog.Version(r.text())
	case "up_to":
		w.UpTo = int64(r.number())
	case "cause":
		w.Cause = catalog.Cause(r.text())
	case "fcap_key":
		w.Label = policy.Label(r.text())
	case "identities":
		w.identities = list(r, nil, (*reader).text)
	default:
		w.early = w.early || w.Kind == ""
		w.readField(w.body, w.fields, name, r)
	}
}

// readField reads the value of one of a struct's fields, and skips it if there is none of that name.
func (w *wireChange) readField(parent reflect.Value, fields []jsonfield.Field, name []byte, r *reader) {
	for i := range fields {
		if f := &fields[i]; f.Name == string(name) {
			if err := w.readValue(f.In(parent), r); err != nil && w.invalid == nil {
				w.invalid = invalid(f.Name, err)
			}
			return
		}
	}
	r.skip()
}

func (w *wireChange) readValue(into reflect.Value, r *reader) (err error) {
	switch target := into.Addr().Interface().(type) {
	case *seller.URL:
		*target, err = w.decoder.sellers.get(r.text(), seller.Parse)
	case *[]policy.Label:
		*target = list(r, nil, func(r *reader) policy.Label {
			label, labelErr := w.decoder.labels.get(r.text(), policy.ParseLabel)
			err = cmp.Or(err, labelErr)
			return label
		})
	case *policy.Status:
		*target = policy.StatusOf(r.flag(true))
	case *time.Time:
		if value := r.text(); len(value) > 0 && target.UnmarshalText(value) != nil {
			err = errors.New("must be a time in RFC 3339")
		}
	default:
		w.readPlain(into, r)
	}
	return err
}

func (w *wireChange) readPlain(into reflect.Value, r *reader) {
	switch into.Kind() {
	case reflect.String:
		into.SetString(string(r.text()))
	case reflect.Bool:
		into.SetBool(r.flag(false))
	case reflect.Struct:
		fields := jsonfield.Of(into.Type())
		r.fields(func(name []byte, r *reader) { w.readField(into, fields, name, r) })
	default:
		into.SetInt(int64(r.number()))
	}
}

// Change reads a record of the policy-changes topic. Any error is a *Rejection.
func (d *Decoder) Change(value []byte, format Format) (catalog.Change, error) {
	w := &d.change
	*w = wireChange{decoder: d}
	err := d.decode(value, format, w)
	if err == nil && w.early {
		err = d.decode(value, format, w)
	}
	if err = cmp.Or(err, w.invalid); err == nil && w.Kind.NamesIdentities() {
		w.Identities, err = parseKeys(w.identities)
	}
	if err != nil {
		return catalog.Change{}, err
	}
	if (w.Kind == catalog.PutPackage || w.Kind == catalog.DeletePackage) && w.Package.Seller != "" {
		// A start reads every change ever made, so the seller and the labels were parsed through the caches.
		err = w.Package.ValidateParsed()
	} else {
		err = w.Validate()
	}
	if err != nil {
		return catalog.Change{}, &Rejection{InvalidField, err.Error()}
	}
	return w.Change, nil
}
