package cli

type catalogCommands struct{}
