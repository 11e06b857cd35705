package reference_test

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// keywords holds the JSON Schema keywords of a field, by its name, its Go type or its type's kind.
type keywords map[string]string

var commonKeywords = keywords{
	"string":               `"type": "string"`,
	"int":                  `"type": "integer"`,
	"bool":                 `"type": "boolean"`,
	"time.Time":            `"type": "string", "format": "date-time"`,
	"policy.Status":        `"type": "boolean", "default": true`,
	"policy.Per":           `"type": "string", "enum": ` + perValues,
	"policy.Label":         `"allOf": [{ "$ref": "#/$defs/label" }]`,
	"policy.Window":        `"allOf": [{ "$ref": "#/$defs/window" }]`,
	"suppress":             `"allOf": [{ "$ref": "#/$defs/cooldown" }]`,
	"[]policy.Label":       fmt.Sprintf(`"type": "array", "maxItems": %d, "items": { "$ref": "#/$defs/label" }`, catalog.MaxLabels),
	"seller.URL":           fmt.Sprintf(`"type": "string", "minLength": 1, "maxLength": %d`, seller.MaxURLLength),
	"catalog.PackageID":    `"type": "string", ` + packageIDLimits,
	"max_impression_count": fmt.Sprintf(`"type": "integer", "minimum": 0, "maximum": %d`, policy.MaxImpressions),
}

var perValues = strings.ReplaceAll(fmt.Sprintf("%q", policy.Pers()), " ", ", ")

// anyCase is a pattern for some words in any letter case. JSON Schema has no flag for that.
func anyCase(words []policy.Per) string {
	var each []string
	for _, word := range words {
		var letters strings.Builder
		for _, letter := range word {
			fmt.Fprintf(&letters, "[%c%c]", letter, unicode.ToUpper(letter))
		}
		each = append(each, letters.String())
	}
	return "^(" + strings.Join(each, "|") + ")$"
}

var packageIDLimits = fmt.Sprintf(`"minLength": 1, "maxLength": %d, "not": { "enum": ["*"] }`, catalog.MaxPackageIDLength)

// schemaFile is a schema that lists the fields of policies and packages.
type schemaFile struct {
	path string
	// own replaces some of commonKeywords.
	own keywords
	// nullable says that null is the same as leaving a field out.
	nullable bool
}

var schemaFiles = []schemaFile{
	{path: "openapi/admin.yaml"},
	{path: "events/policy-change.schema.json", nullable: true},
	{path: "catalog.schema.json", own: keywords{
		"time.Time":         `"$ref": "#/$defs/time"`,
		"policy.Per":        fmt.Sprintf(`"type": "string", "anyOf": [{ "enum": %s }, { "pattern": %q }]`, perValues, anyCase(policy.Pers())),
		"ends_at":           `"$ref": "#/$defs/time", "pattern": ":"`,
		"catalog.PackageID": `"type": ["string", "number"], ` + packageIDLimits,
	}},
}

var (
	// marker matches a comment that names a Go type, and the line that opens the properties below it.
	marker = regexp.MustCompile(`make docs writes these properties from ([\w.]*\w).*\n( *)"?properties"?:.*\n`)
	types  = map[string]reflect.Type{
		"policy.Policy": reflect.TypeFor[policy.Policy](), "api.Policy": reflect.TypeFor[api.Policy](),
		"catalog.Ref": reflect.TypeFor[catalog.Ref](), "catalog.Package": reflect.TypeFor[catalog.Package](),
	}
	openAPIRefs = strings.NewReplacer("$defs/label", "components/schemas/Label", "$defs/window", "components/schemas/Window", "$defs/cooldown", "components/schemas/Window")
)

func (s schemaFile) properties(t *testing.T, of reflect.Type, indent string) string {
	var lines []string
	for _, f := range jsonfield.Of(of) {
		schema := cmp.Or(s.own[f.Name], commonKeywords[f.Name], s.own[f.Type.String()], commonKeywords[f.Type.String()], commonKeywords[f.Type.Kind().String()])
		if schema == "" || f.Doc == "" {
			t.Fatalf("%s needs a doc tag, and keywords for its type %s", f.Name, f.Type)
		}
		if isName := !f.Optional && f.Type.Kind() == reflect.String; s.nullable && !isName {
			schema = `"anyOf": [{ "type": "null" }, { ` + schema + ` }]`
		}
		lines = append(lines, fmt.Sprintf(`%s%q: { "description": %q, %s }`, indent, f.Name, f.Doc, schema))
	}
	if strings.HasSuffix(s.path, ".yaml") {
		return openAPIRefs.Replace(strings.Join(lines, "\n")) + "\n"
	}
	return strings.Join(lines, ",\n") + "\n"
}

// rewrite replaces the indented lines under each marker.
func (s schemaFile) rewrite(t *testing.T, text string) string {
	at := marker.FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	name, indent, rest := text[at[2]:at[3]], text[at[4]:at[5]]+"  ", text[at[1]:]
	for strings.HasPrefix(rest, indent) {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return text[:at[1]] + s.properties(t, types[name], indent) + s.rewrite(t, rest)
}

func TestTheSchemasFieldsAreCurrent(t *testing.T) {
	for _, s := range schemaFiles {
		path := root + "/schemas/" + s.path
		old := read(t, path)
		switch current := s.rewrite(t, old); {
		case len(marker.FindAllString(old, -1)) < 2:
			t.Errorf("%s does not mark where the fields of a policy and of a package go", s.path)
		case *update:
			if err := os.WriteFile(path, []byte(current), 0o644); err != nil {
				t.Fatal(err)
			}
		case current != old:
			t.Errorf("schemas/%s is out of date: run `make docs`", s.path)
		}
	}
}
