package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
)

type blocksCommand struct {
	apiFlags `embed:""`
}

func (c *blocksCommand) Run(ctx context.Context, term *Terminal) error {
	return ask(term, c.apiFlags, func(client *adminclient.Client) ([]api.Block, error) { return client.Blocks(ctx) },
		func(blocks []api.Block) {
			if len(blocks) == 0 {
				term.Printf("No identity is blocked.\n")
				return
			}
			slices.SortStableFunc(blocks, func(a, b api.Block) int { return b.At.Compare(a.At) })
			rows := [][]string{{"KEY", "SINCE", "CAUSE"}}
			for _, block := range blocks {
				rows = append(rows, []string{block.Key.String(), block.At.Format(time.RFC3339), block.Cause.Describe()})
			}
			term.Table(rows...)
		})
}

type blockCommand struct {
	identityArgs `embed:""`
	changeFlags  `embed:""`
}

func (c *blockCommand) Run(ctx context.Context, term *Terminal) error {
	var total api.Blocked
	client, err := c.inBatches(term, c.apiFlags, "blocked", func(client *adminclient.Client, batch []string) error {
		blocked, err := client.Block(ctx, batch...)
		total.Identities, total.Impressions = total.Identities+blocked.Identities, total.Impressions+blocked.Impressions
		total.Outcome = api.Outcome{Revision: blocked.Revision, Changed: total.Identities > 0}
		return err
	})
	if err != nil {
		return err
	}
	done := "unchanged: already blocked"
	if total.Changed {
		done = fmt.Sprintf("blocked %s, and removed %s for good", counted(total.Identities, "key", "keys"), counted(total.Impressions, "impression", "impressions"))
	}
	if err := show(term, total, func() { term.Printf("%s (revision %d)\n", done, total.Revision) }); err != nil {
		return err
	}
	if c.Wait {
		_, err = awaitSweep(ctx, term, client, total.Revision)
	}
	return err
}

type unblockCommand struct {
	identityArgs `embed:""`
	apiFlags     `embed:""`
}

func (c *unblockCommand) Run(ctx context.Context, term *Terminal) error {
	var total api.Unblocked
	_, err := c.inBatches(term, c.apiFlags, "unblocked", func(client *adminclient.Client, batch []string) error {
		unblocked, err := client.Unblock(ctx, batch...)
		total.Identities += unblocked.Identities
		total.Outcome = api.Outcome{Revision: unblocked.Revision, Changed: total.Identities > 0}
		return err
	})
	if err != nil {
		return err
	}
	return show(term, total, func() {
		if !total.Changed {
			term.Printf("unchanged: not blocked (revision %d)\n", total.Revision)
			return
		}
		term.Printf("unblocked %s (revision %d)\n", counted(total.Identities, "key", "keys"), total.Revision)
		term.Printf("An unblocked identity counts from now on, and is never blocked automatically again.\n")
	})
}
