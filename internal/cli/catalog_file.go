package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"strings"

	"example.com/capline/internal/program"
	"example.com/capline/pkg/admin"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/catalogfile"
	"example.com/capline/pkg/insight"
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

type validateCommand struct {
	catalogPath `embed:""`
	History     program.History `embed:""`
}

type validation struct {
	Policies int                   `json:"policies"`
	Packages int                   `json:"packages"`
	Problems []catalogfile.Problem `json:"problems,omitempty"`
	Warnings []catalogfile.Problem `json:"warnings,omitempty"`
}

func (c *validateCommand) Run(term *Terminal) error {
	source, err := c.read(term, c.History.Retention)
	if err != nil {
		return err
	}
	v := validation{len(source.File.Policies), len(source.File.Packages), source.Problems, source.Warnings}
	err = show(term, v, func() {
		if len(v.Problems) == 0 {
			term.Printf("valid: %s and %s\n", counted(v.Policies, "policy", "policies"), counted(v.Packages, "package", "packages"))
		}
	})
	return errors.Join(err, c.refuse(v.Problems))
}

type exportCommand struct {
	apiFlags `embed:""`
}

func (c *exportCommand) Run(ctx context.Context, term *Terminal) error {
	var writeErr error
	err := ask(term, c.apiFlags, func(client *adminclient.Client) (catalogfile.File, error) { return client.Export(ctx) },
		func(file catalogfile.File) { writeErr = file.WriteYAML(term.Out) })
	return errors.Join(err, writeErr)
}

type applyCommand struct {
	catalogPath `embed:""`
	Prune       bool `env:"-" help:"Delete the policies and packages that the file does not list."`
	DryRun      bool `env:"-" help:"Show the difference and its effect, and change nothing."`
	All         bool `env:"-" help:"List every change, not only the first 50 of each kind."`
	exactFlag   `embed:""`
	changeFlags `embed:""`
}

func (c *applyCommand) Run(ctx context.Context, term *Terminal) error {
	// Only the server knows its retention.
	source, err := c.read(term, policy.Retention(math.MaxInt64))
	if err != nil {
		return err
	}
	if err := c.refuse(source.Problems); err != nil {
		return fmt.Errorf("nothing was changed, because %w", err)
	}
	client, err := c.client()
	if err != nil {
		return err
	}
	applied, err := client.Apply(ctx, source.File, adminclient.ApplyOptions{Prune: c.Prune, DryRun: c.DryRun})
	if err != nil {
		return c.place(source, err)
	}
	if c.DryRun && len(applied.Edits) > 0 {
		return c.showEffect(ctx, term, client, source.File, applied)
	}
	if err := show(term, applied, func() { c.describe(term, applied) }); err != nil || c.DryRun {
		return err
	}
	return c.settle(ctx, term, client, applied.Revision-catalog.Revision(len(applied.Edits)), applied.Revision)
}

// showEffect shows a dry run's difference, and then whom it would cap or free.
func (c *applyCommand) showEffect(ctx context.Context, term *Terminal, client *adminclient.Client, file catalogfile.File, applied admin.Applied) error {
	if !term.JSON {
		c.describe(term, applied)
	}
	preview, err := c.preview(term, func(options adminclient.PreviewOptions) (insight.Preview, error) {
		return client.PreviewCatalog(ctx, file, c.Prune, options)
	})
	if err != nil {
		return fmt.Errorf("the file can be applied, but its effect cannot be previewed: %w", err)
	}
	return show(term, struct {
		admin.Applied
		Preview insight.Preview `json:"preview"`
	}{applied, preview}, func() {
		term.Printf("\n")
		showPreview(term, preview)
	})
}

// place gives line numbers to what the server refused.
func (c *applyCommand) place(source *catalogfile.Source, err error) error {
	refusal, ok := errors.AsType[*admin.Error](err)
	if !ok || refusal.Status != http.StatusBadRequest || source.Locate(refusal.Field, "").Line == 0 {
		return err
	}
	var problems []catalogfile.Problem
	for _, p := range append([]admin.Problem{refusal.Problem}, refusal.More...) {
		problems = append(problems, source.Locate(p.Field, p.Message))
	}
	return fmt.Errorf("nothing was changed, because %w", c.refuse(problems))
}

// The signs of a difference.
const (
	signCreate = "+"
	signChange = "~"
	signDelete = "-"
)

func (c *applyCommand) describe(term *Terminal, applied admin.Applied) {
	// Counted by sign, so that a deletion cannot hide behind many new packages.
	const most = 50
	counts, hidden := map[string]int{}, 0
	for _, edit := range applied.Edits {
		sign, line := describeEdit(edit)
		if counts[sign]++; counts[sign] > most && !c.All {
			hidden++
			continue
		}
		term.Printf("%s %s\n", sign, line)
	}
	if hidden > 0 {
		term.Printf("and %s (--all lists them)\n", counted(hidden, "more change", "more changes"))
	}
	created, changed, deleted := counts[signCreate], counts[signChange], counts[signDelete]
	switch {
	case len(applied.Edits) == 0:
		term.Printf("nothing to change (revision %d)\n", applied.Revision)
	case c.DryRun:
		term.Printf("%s", english.Sprintf("dry run: would create %d, change %d and delete %d\n", created, changed, deleted))
	default:
		term.Printf("%s (revision %d)\n", english.Sprintf("created %d, changed %d, deleted %d", created, changed, deleted), applied.Revision)
	}
	if applied.Unlisted > 0 {
		term.Printf("kept %s that the file does not list (--prune deletes them)\n", counted(applied.Unlisted, "entry", "entries"))
	}
}

func describeEdit(edit admin.Edit) (sign, line string) {
	name, now := describeChange(edit.Change)
	var old string
	switch {
	case edit.OldPolicy != nil:
		old = describePolicy(edit.OldPolicy.Policy)
	case edit.OldPackage != nil:
		old = describePackage(*edit.OldPackage)
	default:
		return signCreate, name + ": " + now
	}
	if now == "" {
		return signDelete, name + ": " + old
	}
	return signChange, name + ": " + old + " -> " + now
}
