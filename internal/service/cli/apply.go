package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

type applyCommand struct {
	catalogPath `embed:""`
	Prune       bool              `env:"-" help:"Delete the policies and packages that the file does not list."`
	DryRun      bool              `env:"-" help:"Show the difference and its effect, and change nothing."`
	IfRevision  *catalog.Revision `env:"-" placeholder:"N" help:"Change nothing if anything that would be changed was changed after this revision, such as that of a dry run."`
	All         bool              `env:"-" help:"List every change, not only the first 50 of each kind."`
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
	applied, err := client.Apply(ctx, source.File, adminclient.ApplyOptions{Prune: c.Prune, DryRun: c.DryRun, IfRevision: c.IfRevision})
	if err != nil {
		return c.place(source, err)
	}
	if c.DryRun && len(applied.Edits) > 0 {
		return c.showEffect(ctx, term, client, source.File, applied)
	}
	if err := show(term, applied, func() { c.describe(term, applied) }); err != nil || c.DryRun {
		return err
	}
	return c.waitIfAsked(ctx, term, client, applied.Revision-catalog.Revision(len(applied.Edits)), applied.Revision)
}

// showEffect shows a dry run's difference, and then whom it would cap or free.
func (c *applyCommand) showEffect(ctx context.Context, term *Terminal, client *adminclient.Client, file api.File, applied api.Applied) error {
	if !term.JSON {
		c.describe(term, applied)
	}
	preview, err := c.preview(term, func(options adminclient.PreviewOptions) (api.Preview, error) {
		return client.PreviewCatalog(ctx, file, c.Prune, options)
	})
	if err != nil {
		return fmt.Errorf("the file can be applied, but its effect cannot be previewed: %w", err)
	}
	return show(term, struct {
		api.Applied
		Preview api.Preview `json:"preview"`
	}{applied, preview}, func() {
		term.Printf("\n")
		showPreview(term, preview)
	})
}

// place gives line numbers to what the server refused.
func (c *applyCommand) place(source *catalogfile.Source, err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Status != http.StatusBadRequest || source.Locate(refusal.Field, "").Line == 0 {
		return err
	}
	var problems []catalogfile.Problem
	for _, p := range append([]api.Problem{refusal.Problem}, refusal.More...) {
		problems = append(problems, source.Locate(p.Field, p.Message))
	}
	return fmt.Errorf("nothing was changed, because %w", c.refuse(problems))
}

func (c *applyCommand) describe(term *Terminal, applied api.Applied) {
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
		term.Remarkf("to overwrite nothing that is changed from now on, apply with --if-revision %d", applied.Revision)
	default:
		term.Printf("%s (revision %d)\n", english.Sprintf("created %d, changed %d, deleted %d", created, changed, deleted), applied.Revision)
	}
	if applied.Unlisted > 0 {
		term.Printf("kept %s that the file does not list (--prune deletes them)\n", counted(applied.Unlisted, "policy or package", "policies and packages"))
	}
}
