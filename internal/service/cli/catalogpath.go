package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/policy"
)

// catalogPath names a catalog file, as an argument or as kubectl does.
type catalogPath struct {
	Argument string `arg:"" optional:"" name:"file" help:"The catalog, in YAML or JSON, or - for standard input."`
	// Flag is a list only so that a second -f cannot silently replace the first.
	Flag []string `name:"file" short:"f" sep:"none" env:"-" placeholder:"FILE" help:"The same as the argument."`
}

func (p catalogPath) name() string {
	if len(p.Flag) > 0 {
		return p.Flag[0]
	}
	return p.Argument
}

// read reads the file, and shows its warnings.
func (p catalogPath) read(term *Terminal, retention policy.Retention) (*catalogfile.Source, error) {
	if p.name() == "" || len(p.Flag) > 1 || len(p.Flag) == 1 && p.Argument != "" {
		return nil, errors.New("name one catalog file, as in -f catalog.yaml")
	}
	in := term.In
	if p.name() != "-" {
		file, err := os.Open(p.name())
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	source, err := catalogfile.Read(in, retention)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.name(), err)
	}
	if len(source.Warnings) > 0 {
		term.Remarkf("%s", p.list("warning: ", source.Warnings))
	}
	return source, nil
}

// list writes problems as compilers do, so that editors can jump to them.
func (p catalogPath) list(prefix string, problems []catalogfile.Problem) string {
	const most = 100
	lines := make([]string, min(len(problems), most))
	for i := range lines {
		lines[i] = fmt.Sprintf("%s:%d: %s%v", p.name(), problems[i].Line, prefix, problems[i])
	}
	return strings.Join(lines, "\n")
}

func (p catalogPath) refuse(problems []catalogfile.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	return fmt.Errorf("the catalog has %s:\n%s", counted(len(problems), "problem", "problems"), p.list("", problems))
}
