package cli

// coreCommands run the pipeline and set it up.
type coreCommands struct {
	Demo        demoCommand        `cmd:"" group:"Try" help:"Walk a user from the first impression to the cap, on a stack of its own."`
	Dev         devCommand         `cmd:"" group:"Try" help:"Run all of Capline in this process, with nothing else installed."`
	DevSettings devSettingsCommand `cmd:"" group:"Try" help:"Print the addresses and secrets of capline dev, for a shell."`
	Topics      topicsCommand      `cmd:"" group:"Operate" help:"Make Capline's Kafka topics."`
	Replay      replayCommand      `cmd:"" group:"Backfill" help:"Count the exposures topic again, to restore or fill a Valkey."`
}
