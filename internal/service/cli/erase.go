package cli

import (
	"context"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
)

type eraseCommand struct {
	identityArgs `embed:""`
	NoWait       bool `env:"-" help:"Return as soon as the erasure is recorded."`
	apiFlags     `embed:""`
}

func (c *eraseCommand) Run(ctx context.Context, term *Terminal) error {
	var total api.Erased
	client, named, err := c.inBatches(term, c.apiFlags, "erased", func(client *adminclient.Client, batch []string) error {
		erased, err := client.Erase(ctx, batch...)
		total.Identities, total.Impressions = total.Identities+erased.Identities, total.Impressions+erased.Impressions
		total.Revision, total.Inexact = erased.Revision, total.Inexact || erased.Inexact
		return err
	})
	if err != nil {
		return err
	}
	done := "recorded the erasure of"
	if !c.NoWait {
		if _, err := awaitSweep(ctx, term, client, total.Revision); err != nil {
			return err
		}
		total.Swept, done = true, "erased"
	}
	who := counted(min(named, total.Identities), "identity", "identities")
	if total.Identities > named {
		who += " (" + counted(total.Identities, "key", "keys") + ")"
	}
	return show(term, total, func() {
		term.Printf("%s %s and %s (revision %d)\n", done, who, counted(total.Impressions, "impression", "impressions"), total.Revision)
		switch {
		case total.Inexact:
			paragraph(term, "", "The count may be low, because the exposure workers are behind or the logs could not be read. "+
				"To cover every impression that is waiting, the erasure also covers the next ten minutes.")
		case total.Impressions == 0:
			term.Printf("If you expected some impressions, check the identity's type and spelling.\n")
		}
	})
}
