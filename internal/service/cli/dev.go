package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"go.uber.org/zap/zapcore"

	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/dev"
	"example.com/capline/pkg/pixel"
)

type devCommand struct {
	Ports    dev.Ports     `embed:""`
	LogLevel zapcore.Level `name:"log-level" default:"warn" help:"Least level that is logged: debug, info, warn or error."`

	// These are read through given, like every other setting of the services.
	Brokers     string `name:"kafka-brokers" placeholder:"HOST:PORT" help:"Use this Kafka, and not the built-in broker."`
	Valkey      string `name:"valkey-url" placeholder:"URL" help:"Use this Valkey 9, and not the in-memory store."`
	Keys        string `name:"tmpx-keys" placeholder:"FILE" help:"JWK Set of the private TMPX keys. Default: made, and kept in the dev folder."`
	PixelSecret string `name:"pixel-secret" help:"Signs a pixel's seller and package. Default: made, and kept in the dev folder."`
	AdminToken  string `name:"admin-token" help:"Bearer token of the management API. Default: made, and kept in the dev folder."`
	MatchToken  string `name:"match-token" help:"Bearer token of Identity Match. Default: made, and kept in the dev folder."`
}

func (devCommand) Help() string {
	return "It listens on 127.0.0.1 only. Any other setting of the services is read from its environment variable."
}

func (c *devCommand) Run(ctx context.Context, parsed *kong.Context, commands *root, term *Terminal) error {
	folder, err := commands.DevFolder.OrDefault()
	if err != nil {
		return err
	}
	app.TuneGC()
	stack, err := dev.Start(ctx, dev.Options{Folder: folder, Ports: c.Ports, Lookup: given(parsed), Log: app.NewConsoleLogger(c.LogLevel)})
	if err != nil {
		return err
	}
	if err = stack.AddExample(ctx); err == nil {
		err = welcome(term, stack, folder, commands.DevFolder != "")
	}
	if err == nil {
		select {
		case <-ctx.Done():
		case <-stack.Done():
		}
	}
	return errors.Join(err, stack.Close())
}

func welcome(term *Terminal, stack *dev.Stack, folder dev.Folder, chosen bool) error {
	settings := stack.Settings
	addresses := map[string]string{
		"console": settings[dev.AdminURL], "pixel": settings[dev.PixelURL] + "/imp", "identity_match": settings[dev.MatchURL] + "/identity",
		"metrics": stack.OpsURL + "/metrics", "kafka": settings[dev.KafkaBrokers], "folder": string(folder),
	}
	tag, err := pixel.Tag{Base: settings[dev.PixelURL], Package: dev.Package42}.URL(stack.Visitor().Signatures)
	if err != nil {
		return err
	}
	store := "Valkey"
	if stack.InMemory {
		store = "in memory, rebuilt from the topics at each start"
	}
	capline := commandLine()
	return show(term, addresses, func() {
		term.Printf("Capline is running. Ctrl-C stops it.\n\n")
		term.Table(
			[]string{"  Console and API", addresses["console"]},
			[]string{"  Pixel", addresses["pixel"]},
			[]string{"  Identity Match", addresses["identity_match"]},
			[]string{"  Metrics", addresses["metrics"]},
			[]string{"  Kafka", addresses["kafka"]},
			[]string{"  Store", store},
			[]string{"  Data and secrets", addresses["folder"]})
		term.Printf("\nThe example campaign:42 allows five impressions a day. Paste this into another terminal:\n\n")
		if chosen {
			term.Printf("  export CAPLINE_DEV_DIR=%s\n", shellWord(string(folder)))
		}
		term.Printf("  token=$(%s tmpx encode rampid:abc)\n", capline)
		term.Printf("  for i in 1 2 3 4 5; do curl -so /dev/null -w '%%{http_code}\\n' %s\"$token\"; done\n", shellWord(tag+"&tmpx="))
		term.Printf("  %s inspect rampid:abc\n", capline)
		term.Printf("\nThen fill the console with traffic, and print the token that it asks for:\n\n")
		term.Printf("  %s simulate\n  %s dev-settings\n", capline, capline)
	})
}

// commandLine is how another terminal can call this program.
func commandLine() string {
	if !strings.ContainsRune(os.Args[0], os.PathSeparator) {
		return shellWord(os.Args[0])
	}
	path, err := os.Executable()
	if err != nil {
		return "capline"
	}
	return shellWord(path)
}
