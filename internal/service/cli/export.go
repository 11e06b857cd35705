package cli

import (
	"context"
	"errors"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/adminclient"
)

type exportCommand struct {
	apiFlags `embed:""`
}

func (c *exportCommand) Run(ctx context.Context, term *Terminal) error {
	var writeErr error
	err := ask(term, c.apiFlags, func(client *adminclient.Client) (catalogfile.File, error) { return client.Export(ctx) },
		func(file catalogfile.File) { writeErr = file.WriteYAML(term.Out) })
	return errors.Join(err, writeErr)
}
