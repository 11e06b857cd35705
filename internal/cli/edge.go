package cli

type edgeCommands struct {
	Keys  keysCommand  `cmd:"" help:"Make, publish and retire TMPX keys."`
	TMPX  tmpxCommand  `cmd:"" name:"tmpx" help:"Seal and open TMPX tokens."`
	Tag   tagCommand   `cmd:"" help:"Print a package's signed tracking URL, ready to traffic."`
	Check checkCommand `cmd:"" help:"Say what ingest would do with a pixel, and why. It counts nothing."`
}
