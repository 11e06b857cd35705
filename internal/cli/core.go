package cli

// coreCommands run the pipeline and set it up.
type coreCommands struct {
	Topics topicsCommand `cmd:"" group:"Operate" help:"Make Capline's Kafka topics."`
	Replay replayCommand `cmd:"" group:"Backfill" help:"Count the exposures topic again, to restore or fill a Valkey."`
}
