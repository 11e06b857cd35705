package cli

type edgeCommands struct{}
