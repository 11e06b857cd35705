package servers

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// Settings are Capline's environment variables, by name.
type Settings map[string]string

// Merge returns all the settings in one map. A later value replaces an earlier one.
func Merge(all ...Settings) Settings {
	merged := Settings{}
	for _, settings := range all {
		maps.Copy(merged, settings)
	}
	return merged
}

// Environ returns the environment of a child process: this one's, with the settings
// in place of any CAPLINE_ variables that the developer has exported.
func (s Settings) Environ() []string {
	environ := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "CAPLINE_") })
	for name, value := range s {
		environ = append(environ, name+"="+value)
	}
	return environ
}

// Parse fills a struct that has kong tags as a program would: from the settings,
// and otherwise with its defaults.
func Parse[Config any](t T, all ...Settings) Config {
	t.Helper()
	config, err := TryParse[Config](all...)
	check(t, err)
	return config
}

// TryParse is [Parse] for a test that expects the settings to be refused.
func TryParse[Config any](all ...Settings) (Config, error) {
	settings := Merge(all...)
	lookup := func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if value, ok := settings["CAPLINE_"+strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))]; ok {
			return value, nil
		}
		return nil, nil
	}
	var config Config
	parser, err := kong.New(&config, kong.Resolvers(kong.ResolverFunc(lookup)))
	if err == nil {
		_, err = parser.Parse(nil)
	}
	return config, err
}

// production reports whether back-end-neutral tests run on secured and clustered servers.
func production(t T) bool {
	t.Helper()
	backends := os.Getenv("CAPLINE_TEST_BACKENDS")
	if backends != "" && backends != "production" {
		t.Fatalf("CAPLINE_TEST_BACKENDS is %q; it must be empty or \"production\"", backends)
	}
	return backends == "production"
}
