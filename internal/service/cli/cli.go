// Package cli is the capline command.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"
	"go.uber.org/zap"

	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/dev"
)

// root is the command line. Each command is in the file of its name, and has a
// method Run, whose arguments kong fills from the bindings in [Run].
// Flags that are not settings carry the tag env:"-", so that no variable sets them.
type root struct {
	JSON            bool       `name:"json" env:"-" help:"Print JSON instead of tables."`
	DevFolder       dev.Folder `name:"dev-dir" placeholder:"DIR" help:"Folder of capline dev, where other commands find its settings. Default: capline/dev in the user's configuration folder."`
	app.VersionFlag `embed:""`

	Demo        demoCommand        `cmd:"" group:"Try it" help:"Walk a user from the first impression to the cap, on a stack of its own."`
	Dev         devCommand         `cmd:"" group:"Try it" help:"Run all of Capline in this process, with nothing else installed."`
	DevSettings devSettingsCommand `cmd:"" group:"Try it" help:"Print the addresses and secrets of capline dev, for a shell."`
	Simulate    simulateCommand    `cmd:"" group:"Try it" help:"Send made-up traffic, and show rate, latency and over-delivery."`

	Policy   policyCommand   `cmd:"" group:"Set caps" help:"Put, set, get, list, pause and delete policies."`
	Package  packageCommand  `cmd:"" group:"Set caps" help:"Put, set, get, list, pause and delete packages."`
	Apply    applyCommand    `cmd:"" group:"Set caps" help:"Make the catalog match a YAML or JSON file."`
	Export   exportCommand   `cmd:"" group:"Set caps" help:"Print the catalog as a file for apply."`
	Validate validateCommand `cmd:"" group:"Set caps" help:"Check a catalog file, without a server."`

	Inspect inspectCommand `cmd:"" group:"Explain" help:"Explain why a user is capped, or not."`
	Preview previewCommand `cmd:"" group:"Explain" help:"Say whom a policy would cap or free, and change nothing."`
	Report  reportCommand  `cmd:"" group:"Explain" help:"Show a label's delivery, reach, frequency and over-delivery."`
	Sellers sellersCommand `cmd:"" group:"Explain" help:"Show by seller what did not count toward a cap, and which packages are not registered."`
	History historyCommand `cmd:"" group:"Explain" help:"Show who changed what and when, newest first."`

	Tag   tagCommand   `cmd:"" group:"Pixels and keys" help:"Print a package's signed tracking URL, ready to traffic."`
	Check checkCommand `cmd:"" group:"Pixels and keys" help:"Say whether a pixel would count toward a cap, and why. It counts nothing."`
	Keys  keysCommand  `cmd:"" group:"Pixels and keys" help:"Make, publish and retire TMPX keys."`
	TMPX  tmpxCommand  `cmd:"" group:"Pixels and keys" name:"tmpx" help:"Seal and open TMPX tokens."`

	Import      importCommand      `cmd:"" group:"Backfill" help:"Publish the impressions in a play log or an ad server's export."`
	Replay      replayCommand      `cmd:"" group:"Backfill" help:"Count the exposures topic again, to restore or fill a Valkey."`
	DeadLetters deadLettersCommand `cmd:"" group:"Backfill" help:"List, show and redrive the records that could not be used."`

	Doctor doctorCommand `cmd:"" group:"Operate" help:"Check Kafka, Valkey, keys and clocks, and say how to mend what is wrong."`
	Size   sizeCommand   `cmd:"" group:"Operate" help:"Estimate the cores, memory and disk that some traffic needs, for each choice of stores."`
	Topics topicsCommand `cmd:"" group:"Operate" help:"Make Capline's Kafka topics."`
	Sweeps sweepsCommand `cmd:"" group:"Operate" help:"Show how far cap state has followed the changes."`
	Reeval reevalCommand `cmd:"" group:"Operate" help:"Compare all cap state with the rule, and repair it."`
	Erase  eraseCommand  `cmd:"" group:"Operate" help:"Forget identities: their impressions so far, and their caps."`

	Exposures exposuresCommand `cmd:"" group:"Operate" help:"Print all that the exposures topic holds of some identities, as JSON Lines, for an access request."`

	Blocks  blocksCommand  `cmd:"" group:"Operate" help:"List the identities that count as never sent."`
	Block   blockCommand   `cmd:"" group:"Operate" help:"Make identities count as never sent, and forget their impressions so far."`
	Unblock unblockCommand `cmd:"" group:"Operate" help:"Make blocked identities count from now on. They are never blocked automatically again."`
}

const description = "Frequency caps for AdCP Trusted Match: run, manage and explain them. Start with `capline demo`."

// Parser returns the command line, for documenting it.
func Parser() (*kong.Kong, error) { return newParser(&root{}) }

func newParser(commands *root, options ...kong.Option) (*kong.Kong, error) {
	commands.addFieldFlags()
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
	result := &resultWriter{out: stdout}
	term := &Terminal{In: stdin, Out: result, Err: stderr, Log: app.NewConsoleLogger(zap.WarnLevel)}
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
		return term.fail(fromDev.explain(fmt.Errorf("%w (see --help)", err)), 2)
	}
	term.JSON = commands.JSON
	if fromDev.used {
		term.Remarkf("(with the settings of `capline dev`, from %s)", fromDev.folder)
	}
	err = parsed.Run()
	if err := cmp.Or(err, result.err); err != nil {
		return term.fail(fromDev.explain(err), 1)
	}
	return 0
}
