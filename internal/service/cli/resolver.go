package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/dev"
)

// given returns the settings that the user gave, by variable: as a flag, or else in the environment.
func given(parsed *kong.Context) func(variable string) string {
	return func(variable string) string {
		for _, step := range slices.Backward(parsed.Path) {
			if step.Flag == nil || step.Resolved || app.Variable(step.Flag.Name) != variable {
				continue
			}
			switch value := parsed.FlagValue(step.Flag).(type) {
			case string:
				return value
			case dev.Folder:
				return string(value)
			case []string:
				return strings.Join(value, ",")
			}
		}
		return os.Getenv(variable)
	}
}

// findDev looks in the dev folder. A process without a home, as in a pod, has none.
func findDev(parsed *kong.Context) (found dev.Found, folder dev.Folder, err error) {
	lookup := given(parsed)
	folder, homeless := dev.Folder(lookup("CAPLINE_DEV_DIR")).OrDefault()
	if homeless == nil {
		found, err = folder.Find(lookup)
	}
	return found, folder, err
}

// devInMemory reports whether a command is aimed at a `capline dev` that has no Valkey.
func devInMemory(parsed *kong.Context) bool {
	found, _, err := findDev(parsed)
	return err == nil && found.InMemory
}

// devResolver fills the settings that the user has not given from the dev folder.
type devResolver struct {
	folder dev.Folder
	// found is nil until a setting is missing.
	found *dev.Found
	// used says that the command takes at least one of the folder's settings.
	used bool
	// missing holds the settings that neither the user nor the folder gave.
	missing []string
}

func (*devResolver) Validate(*kong.Application) error { return nil }

func (r *devResolver) Resolve(parsed *kong.Context, _ *kong.Path, flag *kong.Flag) (value any, err error) {
	variable := app.Variable(flag.Name)
	if parsed.Command() == "dev" || !slices.Contains(flag.Envs, variable) || given(parsed)(variable) != "" || !dev.Shares(variable) {
		return value, nil
	}
	if r.found == nil {
		r.found = new(dev.Found)
		if *r.found, r.folder, err = findDev(parsed); err != nil {
			return value, err
		}
	}
	if text := r.found.Settings[variable]; text != "" {
		value, r.used = text, true
	} else {
		r.missing = append(r.missing, variable)
	}
	return value, nil
}

// explain adds, to an error about a missing setting, why `capline dev` did not supply it.
func (r *devResolver) explain(err error) error {
	named := func(variable string) bool { return strings.Contains(err.Error(), variable) }
	if !slices.ContainsFunc(r.missing, named) || r.found.Elsewhere == "" {
		return err
	}
	return fmt.Errorf("%w\n(without the settings of `capline dev`, because %s names another deployment)", err, r.found.Elsewhere)
}
