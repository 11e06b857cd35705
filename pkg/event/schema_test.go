package event_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
)

func (k kind) schemaPath() string { return "../../schemas/events/" + k.name + ".schema.json" }

// validator returns a function that holds an event to its schema.
func (k kind) validator() func(object) error {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema := must.Get(compiler.Compile(k.schemaPath()))
	return func(o object) error {
		return schema.Validate(must.Get(jsonschema.UnmarshalJSON(bytes.NewReader(encode(o, event.JSON)))))
	}
}

func (k kind) examples() []object {
	var schema struct{ Examples []object }
	must.Get(0, json.Unmarshal(must.Get(os.ReadFile(k.schemaPath())), &schema))
	return schema.Examples
}

func TestWhatIsWrittenFitsItsSchemaAndIsReadBackInBothFormats(t *testing.T) {
	for _, k := range kinds {
		validate, schema := k.validator(), string(must.Get(os.ReadFile(k.schemaPath())))
		var decoder event.Decoder
		t.Run(k.name, rapid.MakeCheck(func(t *rapid.T) {
			want := k.valid.Draw(t, "event")
			written := k.encode(want)
			fields := generic(written)
			if err := validate(fields); err != nil {
				t.Fatal(err)
			}
			for name := range fields {
				if !strings.Contains(schema, fmt.Sprintf("%q: {", name)) {
					t.Fatalf("the schema does not describe %s", name)
				}
			}
			for format, value := range map[event.Format][]byte{event.MessagePack: written, event.JSON: encode(fields, event.JSON)} {
				got, err := k.decode(&decoder, value, format)
				clear(value) // What was read must not alias it.
				if err != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("format %d gave %+v (%v)", format, got, err)
				}
			}
		}))
	}
}

// absent stands for a field that is left out.
type absent struct{}

// edits calls try with the example after each change of one value, at any depth.
func edits(value any, try func(edited any)) {
	for _, other := range []any{absent{}, nil, "", "1!", "*", strings.Repeat("a", 3000), 0, -1, 2, 1.5, 1 << 40, true, []any{}, []any{nil}, object{"a": 1}} {
		try(other)
	}
	switch value := value.(type) {
	case object:
		for name, field := range value {
			edits(field, func(edited any) {
				o := maps.Clone(value)
				if o[name] = edited; edited == (absent{}) {
					delete(o, name)
				}
				try(o)
			})
		}
	case []any:
		for _, n := range []int{16, 17, 64, 65, 500, 501, 1000, 1001} {
			try(slices.Repeat(value, n))
		}
		edits(value[0], func(edited any) {
			if edited != (absent{}) {
				try([]any{edited})
			}
		})
	}
}

func TestDecodersAndSchemasAgreeOnWhatIsValid(t *testing.T) {
	for _, k := range kinds {
		validate, verdicts := k.validator(), map[bool]int{}
		var decoder event.Decoder
		for _, example := range k.examples() {
			agree := func(edited any) {
				o, ok := edited.(object)
				if !ok {
					return
				}
				want := validate(o)
				verdicts[want == nil]++
				for _, format := range formats {
					_, err := k.decode(&decoder, encode(o, format), format)
					if (err == nil) != (want == nil) && !beyondSchemas(err) || err != nil && reasonOf(err) == "" {
						t.Errorf("%.300s in format %d: the decoder says %v, and the schema %.200v", encode(o, event.JSON), format, err, want)
					}
				}
			}
			if err := validate(example); err != nil {
				t.Errorf("an example of %s: %v", k.name, err)
			}
			agree(example)
			edits(example, agree)
		}
		if verdicts[true] == 0 || verdicts[false] == 0 {
			t.Errorf("%s: the verdicts are %v", k.name, verdicts)
		}
	}
}

// beyondSchemas reports a rejection by a rule that JSON Schema cannot well state.
func beyondSchemas(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "valid domain name") || strings.Contains(err.Error(), "more than ten years"))
}
