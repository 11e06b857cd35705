package cli

import (
	"context"
	"fmt"
	"slices"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
)

type eraseCommand struct {
	identityArgs `embed:""`
	DryRun       bool `env:"-" help:"Show what would go and which identities are linked, and erase nothing."`
	WithLinked   bool `env:"-" help:"Also erase the identities that have arrived on one impression with these, unless they may be shared."`
	NoWait       bool `env:"-" help:"Return as soon as the erasure is recorded."`
	apiFlags     `embed:""`
}

func (c *eraseCommand) Run(ctx context.Context, term *Terminal) error {
	options := adminclient.EraseOptions{DryRun: c.DryRun, WithLinked: c.WithLinked}
	identities, err := c.read(term)
	// One request must see them all: an earlier one would take a later one's links.
	if (c.DryRun || c.WithLinked) && len(identities) > catalog.MaxErased {
		err = fmt.Errorf("--dry-run and --with-linked take up to %s identities at once, not %s", grouped(catalog.MaxErased), grouped(len(identities)))
	}
	if err != nil {
		return fmt.Errorf("%w; nothing was erased", err)
	}
	total := api.Erased{DryRun: c.DryRun}
	client, err := c.send(identities, c.apiFlags, "erased", func(client *adminclient.Client, batch []string) error {
		erased, err := client.EraseWith(ctx, options, batch...)
		total.Identities, total.Impressions = total.Identities+erased.Identities, total.Impressions+erased.Impressions
		total.Revision, total.Inexact, total.Found = erased.Revision, total.Inexact || erased.Inexact, erased.Found
		return err
	})
	if err != nil {
		return err
	}
	if !c.NoWait && !c.DryRun {
		if _, err := awaitSweep(ctx, term, client, total.Revision); err != nil {
			return err
		}
		total.Swept = true
	}
	return show(term, total, func() { c.showErased(term, total, len(identities)) })
}

func (c *eraseCommand) showErased(term *Terminal, e api.Erased, named int) {
	foundTable(term, e.Found)
	for _, id := range e.Found {
		if id.Erased && !id.Named {
			named++
		}
	}
	what := counted(min(named, e.Identities), "identity", "identities")
	if e.Identities > named {
		what += " (" + counted(e.Identities, "key", "keys") + ")"
	}
	what += " and " + counted(e.Impressions, "impression", "impressions")
	switch {
	case e.DryRun:
		term.Printf("would erase %s; nothing was changed\n", what)
	case e.Swept:
		term.Printf("erased %s (revision %d)\n", what, e.Revision)
	default:
		term.Printf("recorded the erasure of %s (revision %d)\n", what, e.Revision)
	}
	switch {
	case e.Inexact:
		paragraph(term, "", "The count may be low, and a link may be missing, because ingest or the exposure workers are behind or the logs could not be read. "+
			"To cover every impression that is waiting, the erasure also covers the next ten minutes.")
	case e.Impressions == 0:
		term.Printf("If you expected some impressions, check the identity's type and spelling.\n")
	}
	if !c.WithLinked && slices.ContainsFunc(e.Found, func(id api.FoundIdentity) bool { return !id.Named && !id.Shared }) {
		paragraph(term, "", "--with-linked erases the linked identities too. Decide now: an erasure also forgets the links.")
	}
	if slices.ContainsFunc(e.Found, func(id api.FoundIdentity) bool { return id.Shared }) {
		paragraph(term, "", fmt.Sprintf("An identity that has arrived with more than %d others may be shared by strangers. "+
			"It is erased only if you name it, and its links are not followed.", api.MaxOwnLinks))
	}
}

func foundTable(term *Terminal, found []api.FoundIdentity) {
	if len(found) == 0 {
		return
	}
	rows := [][]string{{"KEY", "FOUND", "IMPRESSIONS", "LINKS", "NOT LISTED", "ERASE"}}
	for _, id := range found {
		how, erase := "linked", "no"
		if id.Named {
			how = "named"
		}
		if id.Shared {
			how += ", may be shared"
		}
		if id.Erased {
			erase = "yes"
		}
		rows = append(rows, []string{id.Key.String(), how, grouped(id.Impressions), grouped(id.Links), grouped(id.OtherLinks), erase})
	}
	term.Table(rows...)
	term.Printf("\n")
}
