// Package cli is the capline command.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"
	"go.uber.org/zap"

	"example.com/capline/internal/app"
	"example.com/capline/internal/dev"
)

// root is the command line. Each command has a method
//
//	Run(ctx context.Context, term *Terminal) error
//
// Flags that are not settings carry the tag env:"-", so that no variable sets them.
type root struct {
	JSON            bool       `name:"json" env:"-" help:"Print JSON instead of tables."`
	DevFolder       dev.Folder `name:"dev-dir" placeholder:"DIR" help:"Folder of capline dev, where other commands find its settings. Default: capline/dev in the user's configuration folder."`
	app.VersionFlag `embed:""`

	Core     coreCommands     `embed:""`
	Catalog  catalogCommands  `embed:""`
	Insight  insightCommands  `embed:""`
	Edge     edgeCommands     `embed:""`
	Backfill backfillCommands `embed:""`
	Ops      opsCommands      `embed:""`
}

const description = "Frequency caps for AdCP Trusted Match: run, manage and explain them. Start with `capline demo`."

// Parser returns the command line, for documenting it.
func Parser() (*kong.Kong, error) { return newParser(&root{}) }

func newParser(commands *root, options ...kong.Option) (*kong.Kong, error) {
	help := kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true})
	return kong.New(commands, append(append(app.Options("capline", description), help), options...)...)
}

// Main runs the command in the process's arguments, and exits.
func Main() {
	os.Exit(Run(app.SignalContext(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs one command and returns its exit status: 1 for a failure, 2 for a wrong command line.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var commands root
	term := &Terminal{In: stdin, Out: stdout, Err: stderr, Log: app.NewConsoleLogger(zap.WarnLevel)}
	// --help and --version ask to exit, and parsing then goes on to whatever is missing.
	answered := false
	var fromDev devResolver
	parser, err := newParser(&commands, kong.Writers(stdout, stderr), kong.Exit(func(int) { answered = true }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(term, &commands), kong.Resolvers(&fromDev))
	if err != nil {
		return term.fail(err, 1)
	}
	parsed, err := parser.Parse(args)
	switch {
	case answered:
		return 0
	case err != nil:
		return term.fail(fmt.Errorf("%w (see --help)", err), 2)
	}
	term.JSON = commands.JSON
	if fromDev.used {
		term.Remarkf("(with the settings of `capline dev`, from %s)", fromDev.folder)
	}
	if err := parsed.Run(); err != nil {
		return term.fail(err, 1)
	}
	return 0
}
