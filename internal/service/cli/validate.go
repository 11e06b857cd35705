package cli

import (
	"errors"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/internal/service/settings"
)

type validateCommand struct {
	catalogPath `embed:""`
	History     settings.History `embed:""`
}

type validation struct {
	Policies int                   `json:"policies"`
	Packages int                   `json:"packages"`
	Problems []catalogfile.Problem `json:"problems,omitempty"`
	Warnings []catalogfile.Problem `json:"warnings,omitempty"`
}

func (c *validateCommand) Run(term *Terminal) error {
	source, err := c.read(term, c.History.Retention)
	if err != nil {
		return err
	}
	v := validation{len(source.File.Policies), len(source.File.Packages), source.Problems, source.Warnings}
	err = show(term, v, func() {
		if len(v.Problems) == 0 {
			term.Printf("valid: %s and %s\n", counted(v.Policies, "policy", "policies"), counted(v.Packages, "package", "packages"))
		}
	})
	return errors.Join(err, c.refuse(v.Problems))
}
