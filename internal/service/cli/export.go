package cli

import (
	"context"
	"errors"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

type exportCommand struct {
	Revision *catalog.Revision `env:"-" placeholder:"N" help:"Write the catalog as it was at this revision. Applying that with --prune rolls back."`
	apiFlags `embed:""`
}

func (c *exportCommand) Run(ctx context.Context, term *Terminal) error {
	var writeErr error
	err := ask(term, c.apiFlags, func(client *adminclient.Client) (api.File, error) {
		if c.Revision != nil {
			return client.ExportAt(ctx, *c.Revision)
		}
		return client.Export(ctx)
	},
		func(file api.File) { writeErr = catalogfile.WriteYAML(term.Out, file) })
	return errors.Join(err, writeErr)
}
