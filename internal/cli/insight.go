package cli

type insightCommands struct{}
