package cli

import (
	"context"
	"errors"

	"example.com/capline/pkg/api"
)

type reevalCommand struct {
	All      bool `env:"-" help:"Read every user. Required, because each change is already swept by itself."`
	DryRun   bool `env:"-" help:"Only count the entries that are wrong."`
	NoWait   bool `env:"-" help:"Return as soon as the repair is asked for."`
	apiFlags `embed:""`
}

func (c *reevalCommand) Run(ctx context.Context, term *Terminal) error {
	if !c.All {
		return errors.New("add --all to read every user; each change is already swept by itself, as `capline sweeps` shows")
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	if c.DryRun {
		bar := term.Progress("comparing users")
		found, err := client.Audit(ctx, bar.Set)
		if bar.Finish(); err != nil {
			return err
		}
		return show(term, found, func() {
			term.Printf("%s", english.Sprintf("dry run: %s, %s missing or too short, %d too long or surplus\n",
				counted(found.Done, "user", "users"), counted(found.Raised, "entry", "entries"), found.Lowered))
		})
	}
	outcome, err := client.Repair(ctx)
	if err != nil {
		return err
	}
	if c.NoWait {
		return show(term, outcome, func() { term.Printf("asked for a repair (revision %d)\n", outcome.Revision) })
	}
	status, err := awaitSweep(ctx, term, client, outcome.Revision)
	if err != nil {
		return err
	}
	// The list is newest first, so the last sweep that reaches the repair's revision is the one that made it.
	var own api.Sweep
	for _, p := range status.Sweeps {
		if p.To >= outcome.Revision {
			own = p
		}
	}
	return show(term, own, func() { term.Printf("repaired: %s\n", describeSweep(own)) })
}
