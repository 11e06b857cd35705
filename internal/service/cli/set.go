package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// setFlags change some fields of a policy or a package, and leave the rest.
type setFlags struct {
	Fields fieldFlags `embed:""`
	Clear  []string   `env:"-" placeholder:"FIELD" help:"Remove a field, which is named as its flag is, without the dashes in front."`
}

func (f setFlags) given() bool { return len(f.Fields.text())+len(f.Clear) > 0 }

// clear empties those fields of the struct at target that --clear names.
func (f setFlags) clear(target any) error {
	parent := reflect.ValueOf(target).Elem()
	fields := optionalFields(parent.Type())
	for _, name := range f.Clear {
		i := slices.IndexFunc(fields, func(field jsonfield.Field) bool { return name == field.Name || name == flagName(field) })
		if i < 0 {
			names := make([]string, len(fields))
			for n, field := range fields {
				names[n] = flagName(field)
			}
			return fmt.Errorf("--clear takes %s, not %q", strings.Join(names, ", "), name)
		}
		if f.Fields.text()[fields[i].Name] != "" {
			return fmt.Errorf("%s is both given and cleared: choose one", name)
		}
		fields[i].In(parent).SetZero()
	}
	return nil
}

func (f setFlags) editPolicy(p *policy.Policy) error {
	if err := f.clear(p); err != nil {
		return err
	}
	text := f.Fields.text()
	// A time without an offset is in the policy's zone.
	text["time_zone"] = cmp.Or(text["time_zone"], p.TimeZone)
	return text.EditPolicy(p)
}

type policySetCommand struct {
	labelArgument `embed:""`
	setFlags      `embed:""`
	changeFlags   `embed:""`
}

func (c *policySetCommand) Run(ctx context.Context, term *Terminal) error {
	if !c.given() {
		return errors.New("say what to change, as in --max 3 or --clear time-zone")
	}
	return c.change(ctx, term, func(client *adminclient.Client) (api.Outcome, string, error) {
		var old, now string
		outcome, err := client.EditPolicy(ctx, c.Label, func(p *policy.Policy) error {
			old = p.Describe()
			err := c.editPolicy(p)
			now = p.Describe()
			return err
		})
		return outcome, replacing("policy "+string(c.Label), old, now, nil, outcome), err
	})
}

type packageSetCommand struct {
	packageArguments `embed:""`
	Labels           []string `arg:"" optional:"" name:"label" help:"Labels to replace all that it has."`
	AddLabel         []string `env:"-" placeholder:"LABEL" help:"Give it this label too."`
	RemoveLabel      []string `env:"-" placeholder:"LABEL" help:"Take this label off it."`
	setFlags         `embed:""`
	changeFlags      `embed:""`
}

func (c *packageSetCommand) Run(ctx context.Context, term *Terminal) error {
	if !c.given() && len(c.Labels)+len(c.AddLabel)+len(c.RemoveLabel) == 0 {
		return errors.New("say what to change, as in --add-label campaign:42, --play-window 4h or --clear play-window")
	}
	return c.change(ctx, term, func(client *adminclient.Client) (api.Outcome, string, error) {
		var old, now string
		outcome, err := client.EditPackage(ctx, c.ref(), func(p *catalog.Package) error {
			old = p.Describe()
			err := cmp.Or(c.clear(p), c.Fields.text().Fill(p), c.editLabels(p))
			now = p.Describe()
			return err
		})
		return outcome, replacing(packageName(c.ref()), old, now, nil, outcome), err
	})
}

func (c *packageSetCommand) editLabels(p *catalog.Package) error {
	if labels := labelsIn(c.Labels); len(labels) > 0 {
		p.Labels = labels
	}
	for _, label := range labelsIn(c.RemoveLabel) {
		i := slices.Index(p.Labels, label)
		if i < 0 {
			return fmt.Errorf("nothing was changed, because the package does not have %s: it has %s", label, catalog.DescribeLabels(p.Labels))
		}
		p.Labels = slices.Delete(p.Labels, i, i+1)
	}
	for _, label := range labelsIn(c.AddLabel) {
		if !slices.Contains(p.Labels, label) {
			p.Labels = append(p.Labels, label)
		}
	}
	return nil
}
