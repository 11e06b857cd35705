package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"example.com/capline/internal/app"
	"example.com/capline/internal/dev"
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

// devResolver fills the settings that the user has not given from the dev folder.
type devResolver struct {
	folder   dev.Folder
	settings dev.Settings
	// used says that the command takes at least one of them.
	used bool
}

func (*devResolver) Validate(*kong.Application) error { return nil }

func (r *devResolver) Resolve(parsed *kong.Context, _ *kong.Path, flag *kong.Flag) (value any, err error) {
	lookup, variable := given(parsed), app.Variable(flag.Name)
	if parsed.Command() == "dev" || !slices.Contains(flag.Envs, variable) || lookup(variable) != "" || !dev.Shares(variable) {
		return value, nil
	}
	if r.settings == nil {
		// A process without a home, as in a pod, has no dev folder.
		if r.folder, err = dev.Folder(lookup("CAPLINE_DEV_DIR")).OrDefault(); err != nil {
			return value, nil //nolint:nilerr // See above.
		}
		if r.settings, err = r.folder.Find(lookup); err != nil {
			return value, err
		}
	}
	if text := r.settings[variable]; text != "" {
		value, r.used = text, true
	}
	return value, nil
}
