// Package reference writes the manual's page of settings and commands from the programs' own flags.
package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"example.com/capline/internal/app"
	"example.com/capline/internal/cli"
	"example.com/capline/internal/program"
)

const introduction = `# Settings and commands

<!-- Generated from the code: run "make docs". -->

Each setting is an environment variable and a flag: ` + "`CAPLINE_KAFKA_BROKERS` is `--kafka-brokers`" + `. The flag wins.
A program ignores variables that it has no use for, and stops at start with the name of one that is wrong.
` + "`--help`" + ` on any program or command lists its own.

## Settings

| Variable | Default | Read by | Meaning |
|---|---|---|---|
`

type setting struct{ variable, fallback, help string }

// readers holds the programs that read each setting.
type readers map[setting][]string

func (r readers) add(name string, node *kong.Node) {
	for _, flag := range node.Flags {
		if len(flag.Envs) == 0 || flag.Envs[0] == "-" || flag.Hidden {
			continue
		}
		if s := (setting{flag.Envs[0], flag.Default, flag.Help}); !slices.Contains(r[s], name) {
			r[s] = append(r[s], name)
		}
	}
	for _, child := range node.Children {
		r.add(name, child)
	}
}

// Page returns docs/settings.md.
func Page() (string, error) {
	settings := readers{}
	for _, service := range program.Services() {
		parser, _, err := app.Parser(service.Name, service.Description, service.New())
		if err != nil {
			return "", err
		}
		settings.add(service.Name, parser.Model.Node)
	}
	capline, err := cli.Parser()
	if err != nil {
		return "", err
	}
	settings.add("capline", capline.Model.Node)

	var page strings.Builder
	page.WriteString(introduction)
	for _, s := range slices.SortedFunc(maps.Keys(settings), func(a, b setting) int {
		return cmp.Or(cmp.Compare(a.variable, b.variable), cmp.Compare(a.help, b.help), cmp.Compare(a.fallback, b.fallback))
	}) {
		fmt.Fprintf(&page, "| %s | %s | %s | %s |\n", code(s.variable), code(s.fallback), strings.Join(settings[s], ", "), cell(s.help))
	}
	page.WriteString("\n## Commands\n\nEach prints a table, or JSON with `--json`, and exits 1 on a failure and 2 on a wrong command line.\n\n| Command | What it does |\n|---|---|\n")
	for _, command := range capline.Model.Leaves(true) {
		fmt.Fprintf(&page, "| %s | %s |\n", code(command.FullPath()), cell(command.Help))
	}
	return page.String(), nil
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

var cell = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace
