// Package app starts and stops a Capline program: its settings, its log, its
// health and metrics endpoints, and its answer to signals.
package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Version is stamped by `make build`.
var Version string

// version falls back to the module's, which `go install` records.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && Version == "" {
		return info.Main.Version
	}
	return Version
}

// Program is a struct of settings, with kong's tags, that can run.
type Program interface {
	// Run opens what the program needs, passes its services to rt.Serve, and closes it again.
	Run(ctx context.Context, rt *Runtime) error
}

// Command is one of the long-running programs.
type Command struct {
	Name, Description string
	New               func() Program
}

// Settings are those of every long-running program.
type Settings struct {
	OpsListen string        `name:"ops-listen" default:":9090" placeholder:"ADDRESS" help:"Address of /healthz, /readyz and /metrics (default :9090)."`
	LogLevel  zapcore.Level `name:"log-level" default:"info" help:"Least level that is logged: debug, info, warn or error."`
}

// VersionFlag is --version.
type VersionFlag struct {
	Version kong.VersionFlag `env:"-" help:"Print the version and exit."`
}

// Options gives every parser the same habits: --foo-bar is also CAPLINE_FOO_BAR.
func Options(name, description string) []kong.Option {
	return []kong.Option{
		kong.Name(name), kong.Description(description),
		kong.DefaultEnvars("CAPLINE"), kong.Vars{"version": name + " " + version()},
	}
}

// Parser returns a program's command line, and the common settings that it fills.
func Parser(name, description string, program Program) (*kong.Kong, *Settings, error) {
	var common struct {
		Settings    Settings `embed:""`
		VersionFlag `embed:""`
	}
	parser, err := kong.New(program, append(Options(name, description), kong.Embed(&common))...)
	return parser, &common.Settings, err
}

// SignalContext ends on SIGTERM or an interrupt. A second signal ends the process at once.
func SignalContext() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx
}

// Main runs the program until it fails or is told to stop, and exits.
func (c Command) Main() {
	if err := run(SignalContext(), c.Name, c.Description, c.New()); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", c.Name, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, name, description string, program Program) error {
	parser, settings, err := Parser(name, description, program)
	if err != nil {
		return err
	}
	if _, err := parser.Parse(os.Args[1:]); err != nil {
		return err
	}
	TuneGC()
	log := newLogger(settings.LogLevel).Named(name)
	ops, err := Listen(ctx, "CAPLINE_OPS_LISTEN", settings.OpsListen)
	if err != nil {
		return err
	}
	rt := NewRuntime(log, ops)
	defer rt.Close()

	log.Info("starting", zap.String("version", version()))
	// Being stopped while starting is no failure.
	if err := program.Run(ctx, rt); err != nil && (ctx.Err() == nil || !errors.Is(err, context.Canceled)) {
		return err
	}
	log.Info("stopped")
	return nil
}
