// Package jsonfield lists the fields that a struct has in JSON. The other forms
// of a policy or a package (topic records, catalog files, flags and schemas) are
// derived from this list, so that a field is declared once.
package jsonfield

import (
	"reflect"
	"strings"
	"sync"
)

// Field is a struct field that has a json tag.
type Field struct {
	Name string
	// Doc is the field's doc tag: what it means, for help texts and schemas.
	Doc  string
	Type reflect.Type
	// Optional says that the zero value is left out.
	Optional bool
	index    []int
}

// In returns the field's value in a struct.
func (f *Field) In(parent reflect.Value) reflect.Value { return parent.FieldByIndex(f.index) }

// Omits reports whether the field is left out when a struct is written.
func (f *Field) Omits(parent reflect.Value) bool { return f.Optional && f.In(parent).IsZero() }

// known holds each type's fields, because a catalog asks for the same few for each package.
var known sync.Map

// Of returns a struct type's fields in order, with those of embedded structs. The caller must not change them.
func Of(t reflect.Type) []Field {
	cached, _ := known.Load(t)
	fields, ok := cached.([]Field)
	if ok {
		return fields
	}
	for _, f := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, Field{name, f.Tag.Get("doc"), f.Type, strings.Contains(options, "omit"), f.Index})
		}
	}
	known.Store(t, fields)
	return fields
}

// Names returns the names of a struct type's fields.
func Names(t reflect.Type) (names []string) {
	for _, f := range Of(t) {
		names = append(names, f.Name)
	}
	return names
}
