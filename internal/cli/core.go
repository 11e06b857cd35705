package cli

// coreCommands run the pipeline and set it up.
type coreCommands struct {
	Topics topicsCommand `cmd:"" group:"Operate" help:"Make Capline's Kafka topics."`
}
