package cli

import (
	"fmt"
	"maps"
	"slices"
)

type devSettingsCommand struct{}

func (devSettingsCommand) Run(commands *root, term *Terminal) error {
	folder, err := commands.DevFolder.OrDefault()
	if err != nil {
		return err
	}
	found, err := folder.Find(func(string) string { return "" })
	if err != nil {
		return err
	}
	settings := found.Settings
	if len(settings) == 0 {
		return fmt.Errorf("`capline dev` has not run in %s", folder)
	}
	return show(term, settings, func() {
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			term.Printf("export %s=%s\n", name, shellWord(settings[name]))
		}
	})
}
