package cli

// backfillCommands bring in impressions that did not arrive as pixels, or did not get through.
type backfillCommands struct {
	Import      importCommand      `cmd:"" group:"Backfill" help:"Publish the impressions in a play log or an ad server's export."`
	DeadLetters deadLettersCommand `cmd:"" name:"dead-letters" group:"Backfill" help:"List, show and redrive the records that could not be used."`
}
