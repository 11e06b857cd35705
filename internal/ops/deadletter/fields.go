package deadletter

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

// Field is a header, or one field of an event, as text.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Hidden says that Value only describes the value.
	Hidden bool `json:"hidden,omitempty"`
}

// maxFields is four times what the widest event has.
const maxFields = 64

// fieldsOf reads as much of a broken event as it can.
func fieldsOf(value []byte, format event.Format) []Field {
	fields := []Field{}
	if len(value) > event.MaxSize {
		return fields
	}
	if format == event.JSON {
		if object := gjson.ParseBytes(value); object.IsObject() {
			object.ForEach(func(name, value gjson.Result) bool {
				fields = append(fields, Field{Name: name.Str, Value: value.String()})
				return len(fields) < maxFields
			})
		}
		return fields
	}
	decoder := msgpack.NewDecoder(bytes.NewReader(value))
	for n, err := decoder.DecodeMapLen(); err == nil && len(fields) < min(n, maxFields); {
		var field Field
		if field.Name, err = decoder.DecodeString(); err != nil {
			break
		}
		if field.Value, err = textOf(decoder, true); err == nil {
			fields = append(fields, field)
		}
	}
	return fields
}

// textOf reads a value, and with open the elements of an array. The library
// would allocate whatever length a nested value claims, so those are skipped.
func textOf(decoder *msgpack.Decoder, open bool) (string, error) {
	code, err := decoder.PeekCode()
	isArray := msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
	switch {
	case err != nil:
		return "", err
	case isArray && open:
		n, err := decoder.DecodeArrayLen()
		var elements []string
		for err == nil && len(elements) < n {
			var element string
			element, err = textOf(decoder, false)
			elements = append(elements, element)
		}
		return "[" + strings.Join(elements, ", ") + "]", err
	case isArray, msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32, msgpcode.IsExt(code):
		return "…", decoder.Skip()
	}
	value, err := decoder.DecodeInterfaceLoose()
	return fmt.Sprint(value), err
}

// harmless names the fields and headers that are shown by default. Identities
// are not among them: a common fault is a raw token in place of a key.
var harmless = []string{
	"v", "at", "impression_id", "id", "seller_agent_url", "package_id", "nonce", "country", "type", "revision",
	"content-type", "url.seller", "url.pkg", "url.imp_id",
}

// maxShown is less than the shortest token, 88 characters, so one in the wrong field stays hidden.
const maxShown = 80

// conceal hides all but the harmless values. Of a pixel's URL it shows which package it is for.
func conceal(fields []Field) []Field {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == "url" }); i >= 0 {
		if v, err := pixel.ParseURL(fields[i].Value); err == nil {
			parts := []Field{{Name: "url.seller", Value: v.Seller}, {Name: "url.pkg", Value: v.Package}, {Name: "url.imp_id", Value: v.ImpressionID}}
			fields = slices.Insert(fields, i+1, slices.DeleteFunc(parts, func(f Field) bool { return f.Value == "" })...)
		}
	}
	for i, f := range fields {
		isURL := strings.Contains(f.Value, "://") && !strings.Contains(f.Name, "seller")
		if !slices.Contains(harmless, strings.ToLower(f.Name)) || len(f.Value) > maxShown || isURL {
			fields[i].Value, fields[i].Hidden = fmt.Sprintf("(%d bytes hidden)", len(f.Value)), true
		}
		if len(f.Name) > maxShown || strings.Contains(f.Name, "://") {
			fields[i].Name = "…"
		}
	}
	return fields
}
