package servers

import (
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/capline/internal/service/app"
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
	settings := Merge(all...)
	config, err := app.Fill[Config](func(variable string) string { return settings[variable] })
	check(t, err)
	return config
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
