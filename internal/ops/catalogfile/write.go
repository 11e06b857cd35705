package catalogfile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/policy"
)

// WriteYAML writes a file as Read reads it, and leaves out what is the default.
func WriteYAML(w io.Writer, f api.File) error {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "version: %d\n", api.FileVersion)
	return cmp.Or(writeSection(out, Policies, f.Policies), writeSection(out, Packages, f.Packages), out.Flush())
}

func writeSection[T any](out *bufio.Writer, section Section, items []T) error {
	if len(items) == 0 {
		fmt.Fprintf(out, "%s: []\n", section)
		return nil
	}
	fmt.Fprintf(out, "%s:\n", section)
	// The encoder keeps the order of a struct's fields, and sorts a map's. So each item is copied into a struct with yaml tags.
	fields := jsonfield.Of(reflect.TypeFor[T]())
	tagged := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		options := ",omitempty"
		if f.Type.Kind() == reflect.Slice {
			options = ",flow"
		}
		tagged[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: reflect.TypeFor[any](), Tag: reflect.StructTag(`yaml:"` + f.Name + options + `"`)}
	}
	listType := reflect.SliceOf(reflect.StructOf(tagged))
	// The encoder holds on to a whole document, at kilobytes for each item.
	for chunk := range slices.Chunk(items, 16) {
		list := reflect.MakeSlice(listType, len(chunk), len(chunk))
		for n, item := range chunk {
			for i, f := range fields {
				if value := asTyped(f, reflect.ValueOf(item)); value != nil {
					list.Index(n).Field(i).Set(reflect.ValueOf(value))
				}
			}
		}
		text, err := yaml.Marshal(list.Interface())
		if err != nil {
			return err
		}
		_, _ = out.Write(text) // Flush reports it.
	}
	return nil
}

// asTyped returns a field's value as people type it, or nil to leave it out.
func asTyped(f jsonfield.Field, item reflect.Value) any {
	if f.Omits(item) {
		return nil
	}
	switch value := f.In(item).Interface().(type) {
	case policy.Window:
		return value.String()
	case policy.Status:
		if value == policy.Active {
			return nil
		}
		return false
	default:
		return value
	}
}
