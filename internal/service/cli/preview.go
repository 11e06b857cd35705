package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

type previewCommand struct {
	labelArgument `embed:""`
	setFlags      `embed:""`
	Paused        bool `env:"-" help:"Preview the policy switched off."`
	Delete        bool `env:"-" help:"Preview deleting the policy."`
	exactFlag     `embed:""`
	apiFlags      `embed:""`
}

func (*previewCommand) Help() string {
	return "The flags change the present policy, as for `capline policy set`. It is previewed as active unless you give --paused, so with no flag this previews resuming it."
}

// exactFlag is embedded by commands that show a preview.
type exactFlag struct {
	Exact bool `env:"-" help:"Read every user of a large label, not a sample."`
}

// preview makes a preview, and shows its progress meanwhile.
func (f exactFlag) preview(term *Terminal, call func(adminclient.PreviewOptions) (api.Preview, error)) (api.Preview, error) {
	progress := term.Progress("reading users")
	defer progress.Finish()
	return call(adminclient.PreviewOptions{Exact: f.Exact, Progress: progress.Set})
}

func (c *previewCommand) Run(ctx context.Context, term *Terminal) error {
	var edit api.Edit
	return ask(term, c.apiFlags, func(client *adminclient.Client) (_ api.Preview, err error) {
		if edit, err = c.edit(ctx, client); err != nil {
			return api.Preview{}, err
		}
		preview, err := c.preview(term, func(options adminclient.PreviewOptions) (api.Preview, error) {
			return client.Preview(ctx, []api.Change{edit.Change}, options)
		})
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusBadRequest {
			refusal.Field = "" // It names a place in a body that the user did not write.
		}
		return preview, err
	}, func(preview api.Preview) {
		sign, line := describeEdit(edit)
		term.Printf("%s %s\n\n", sign, line)
		showPreview(term, preview)
		term.Printf("Nothing was changed.\n")
	})
}

// edit is the change that the flags describe, and the policy that it would replace.
func (c *previewCommand) edit(ctx context.Context, client *adminclient.Client) (api.Edit, error) {
	edit := api.Edit{Change: api.Change{Kind: catalog.PutPolicy, Label: c.Label}}
	old, err := client.Policy(ctx, c.Label)
	if err == nil {
		edit.OldPolicy = &old
	} else if !isNotFound(err) {
		return edit, err
	}
	status := policy.StatusOf(!c.Paused)
	switch {
	case c.Delete && (c.given() || c.Paused):
		return edit, errors.New("--delete takes none of the flags that describe a policy")
	case c.Delete:
		edit.Kind = catalog.DeletePolicy
	case !c.given() && (edit.OldPolicy == nil || old.Status == status):
		return edit, errors.New("describe the policy to preview, as in --max 2 --window 7d")
	default:
		edit.Policy = &api.Policy{Label: c.Label, Policy: old.Policy}
		edit.Policy.Status = status
		return edit, c.editPolicy(&edit.Policy.Policy)
	}
	return edit, nil
}

// showPreview writes a preview for people.
func showPreview(term *Terminal, p api.Preview) {
	if p.LabelsTouched == 0 {
		term.Printf("This touches no label with an active policy, so nobody's caps change.\n")
		return
	}
	if p.Exact && p.Identities.Value == 0 {
		term.Printf("No identity has an impression of a package that this concerns.\n")
		return
	}
	rows := [][]string{{"EFFECT", "IDENTITIES", "SHARE"}}
	row := func(name string, e api.Estimate) {
		rows = append(rows, []string{name, describeEstimate(e), percent(e.Value, p.Identities.Value)})
	}
	row("newly capped", p.NewlyCapped)
	row("freed", p.Freed)
	row("capped for longer", p.Longer)
	row("capped for shorter", p.Shorter)
	if p.Strict {
		row("offered fewer packages", p.FewerOffers)
		row("offered more packages", p.MoreOffers)
	}
	row("all concerned", p.Identities)
	term.Table(rows...)

	if len(p.Labels) > 0 {
		const most = 10
		rows = [][]string{{"LABEL", "CAPS NOW", "WOULD CAP"}}
		for _, l := range p.Labels[:min(most, len(p.Labels))] {
			rows = append(rows, []string{string(l.Label), describeEstimate(l.Before), describeEstimate(l.After)})
		}
		term.Printf("\n")
		if term.Table(rows...); len(p.Labels) > most {
			term.Printf("and more labels that change less (--json lists up to 100)\n")
		}
	}
	term.Printf("\n")
	if p.PerPerson || p.Strict {
		paragraph(term, "", "This includes what Capline's identity-match withholds under per and strict, which cap state does not show. It leaves out holds.")
	}
	if p.Exact {
		term.Printf("Exact. These are identities, not people.\n")
		return
	}
	paragraph(term, "", fmt.Sprintf("Estimated from a sample of %s (%.2g%%): each figure is within its margin 19 times in 20, and --exact reads everyone. "+
		"These are identities, not people.", counted(p.UsersRead, "user", "users"), 100*p.Sampled))
}

func describeEstimate(e api.Estimate) string {
	if e.Margin == 0 {
		return grouped(e.Value)
	}
	return grouped(e.Value) + " ± " + grouped(e.Margin)
}
