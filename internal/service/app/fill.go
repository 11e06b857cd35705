package app

import (
	"strings"

	"github.com/alecthomas/kong"
)

// Variable returns the environment variable of a setting's flag.
func Variable(flag string) string {
	return "CAPLINE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Fill returns a struct with kong's tags as a program would have it: with the
// settings that lookup gives, by variable, and otherwise the defaults. An empty
// value is none. It does not read the environment.
func Fill[Config any](lookup func(variable string) string) (Config, error) {
	var config Config
	parser, err := kong.New(&config, kong.Resolvers(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (value any, _ error) {
		if text := lookup(Variable(flag.Name)); text != "" {
			value = text
		}
		return value, nil
	})))
	if err == nil {
		_, err = parser.Parse(nil)
	}
	return config, err
}
