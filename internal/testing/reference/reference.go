// Package reference writes the manual's page of settings and commands from the programs' own flags.
package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"example.com/capline/internal/service/all"
	"example.com/capline/internal/service/app"
	"example.com/capline/internal/service/cli"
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

// command is the name of the program that is no service.
const command = "capline"

// setting is one row: a variable, with one of its defaults.
type setting struct{ variable, fallback string }

// reading is what one program makes of a setting.
type reading struct{ program, help string }

// readings holds one for each program that reads a setting.
type readings map[setting][]reading

func (r readings) add(program string, node *kong.Node) {
	for _, flag := range node.Flags {
		if len(flag.Envs) == 0 || flag.Envs[0] == "-" || flag.Hidden {
			continue
		}
		s := setting{flag.Envs[0], flag.Default}
		if !slices.ContainsFunc(r[s], func(other reading) bool { return other.program == program }) {
			r[s] = append(r[s], reading{program, flag.Help})
		}
	}
	for _, child := range node.Children {
		r.add(program, child)
	}
}

// describe names a setting's readers and gives its meaning: for each service, if
// they differ. The command's own words count only where no service reads it.
func describe(all []reading) (programs, meaning string) {
	var names, each []string
	differ := false
	for _, r := range all {
		if names = append(names, r.program); r.program != command {
			each, differ = append(each, r.program+": "+cell(r.help)), differ || r.help != all[0].help
		}
	}
	if differ {
		return strings.Join(names, ", "), strings.Join(each, "<br>")
	}
	return strings.Join(names, ", "), cell(all[0].help)
}

// Page returns docs/settings.md.
func Page() (string, error) {
	settings := readings{}
	for _, service := range all.Commands() {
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
	settings.add(command, capline.Model.Node)

	var page strings.Builder
	page.WriteString(introduction)
	for _, s := range slices.SortedFunc(maps.Keys(settings), func(a, b setting) int {
		return cmp.Or(cmp.Compare(a.variable, b.variable), cmp.Compare(a.fallback, b.fallback))
	}) {
		programs, meaning := describe(settings[s])
		fmt.Fprintf(&page, "| %s | %s | %s | %s |\n", code(s.variable), code(s.fallback), programs, meaning)
	}
	page.WriteString("\n## Commands\n\nEach prints a table, or JSON with `--json`, and exits 1 on a failure and 2 on a wrong command line.\n\n| Command | What it does |\n|---|---|\n")
	for _, leaf := range capline.Model.Leaves(true) {
		fmt.Fprintf(&page, "| %s | %s |\n", code(leaf.FullPath()), cell(leaf.Help))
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
