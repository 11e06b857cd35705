package cli

type backfillCommands struct{}
