package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// fieldFlags has a flag for each optional field of a policy or a package.
type fieldFlags struct {
	// Values points to a struct that is made at run time, because kong reads flags only from struct tags.
	Values any `embed:""`
}

// addFieldFlags makes the flags of the commands that describe a policy or a package.
func (r *root) addFieldFlags() {
	r.Policy.Put.Fields = flagsFor[policy.Policy]()
	r.Policy.Set.Fields = flagsFor[policy.Policy]()
	r.Package.Set.Fields = flagsFor[catalog.Package]()
	r.Preview.Fields = flagsFor[policy.Policy]()
	r.Package.Put.Fields = flagsFor[catalog.Package]()
}

// A flag has its field's name, with dashes, unless it has a shorter one here.
var shortFlagNames = map[string]string{"max_impression_count": "max"}

var placeholders = map[reflect.Type]string{reflect.TypeFor[int](): "N", reflect.TypeFor[policy.Window](): "WINDOW", reflect.TypeFor[time.Time](): "TIME"}

func flagName(f jsonfield.Field) string {
	return cmp.Or(shortFlagNames[f.Name], strings.ReplaceAll(f.Name, "_", "-"))
}

func optionalFields(t reflect.Type) []jsonfield.Field {
	return slices.DeleteFunc(slices.Clone(jsonfield.Of(t)), func(f jsonfield.Field) bool { return !f.Optional })
}

func flagsFor[T any]() fieldFlags {
	var flags []reflect.StructField
	for _, f := range optionalFields(reflect.TypeFor[T]()) {
		name := flagName(f)
		lastWord := strings.ToUpper(name[strings.LastIndex(name, "-")+1:])
		tag := fmt.Sprintf(`env:"-" field:%q name:%q placeholder:%q help:%q`, f.Name, name, cmp.Or(placeholders[f.Type], lastWord), f.Doc)
		flag := reflect.StructField{Name: strings.ToUpper(f.Name), Type: reflect.TypeFor[string](), Tag: reflect.StructTag(tag)}
		if f.Type.Kind() == reflect.Bool {
			flag.Type = reflect.PointerTo(f.Type) // So that false can be given.
		}
		flags = append(flags, flag)
	}
	return fieldFlags{reflect.New(reflect.StructOf(flags)).Interface()}
}

// text returns the flags that were given.
func (f fieldFlags) text() catalogfile.Text {
	text := catalogfile.Text{}
	for flag, value := range reflect.ValueOf(f.Values).Elem().Fields() {
		if !value.IsZero() {
			text[flag.Tag.Get("field")] = fmt.Sprint(reflect.Indirect(value))
		}
	}
	return text
}
