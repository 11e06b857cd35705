package cli

import (
	"context"
	"errors"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
)

type exportCommand struct {
	apiFlags `embed:""`
}

func (c *exportCommand) Run(ctx context.Context, term *Terminal) error {
	var writeErr error
	err := ask(term, c.apiFlags, func(client *adminclient.Client) (api.File, error) { return client.Export(ctx) },
		func(file api.File) { writeErr = catalogfile.WriteYAML(term.Out, file) })
	return errors.Join(err, writeErr)
}
