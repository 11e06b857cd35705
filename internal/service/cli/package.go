package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

type packageCommand struct {
	Put    packagePutCommand    `cmd:"" help:"Register a package, or replace all of it."`
	Set    packageSetCommand    `cmd:"" help:"Change some fields or labels of a package, and keep the rest."`
	Get    packageGetCommand    `cmd:"" help:"Show a package."`
	List   packageListCommand   `cmd:"" help:"List packages."`
	Pause  packagePauseCommand  `cmd:"" help:"Make a package ineligible for everyone."`
	Resume packageResumeCommand `cmd:"" help:"Make a paused package eligible again."`
	Delete packageDeleteCommand `cmd:"" help:"Delete a package. Its past impressions still count."`
}

type packageArguments struct {
	Seller seller.URL        `arg:"" help:"The seller's agent URL."`
	ID     catalog.PackageID `arg:"" name:"package" help:"The package id."`
}

func (a packageArguments) ref() catalog.Ref { return catalog.Ref{Seller: a.Seller, ID: a.ID} }

func packageTable(term *Terminal, packages ...catalog.Package) {
	rows := [][]string{{"SELLER", "PACKAGE", "STATE", "LABELS"}}
	for _, p := range packages {
		rows = append(rows, []string{string(p.Seller), string(p.ID), p.Status.String(), catalog.DescribeLabels(p.Labels)})
	}
	term.Table(rows...)
}

type packagePutCommand struct {
	packageArguments `embed:""`
	Labels           []string   `arg:"" optional:"" name:"label" help:"The labels that its impressions count toward, such as campaign:42."`
	NoLabels         bool       `env:"-" help:"Give it no labels, so that nothing caps it."`
	Fields           fieldFlags `embed:""`
	Paused           bool       `env:"-" help:"Keep the package ineligible."`
	changeFlags      `embed:""`
}

func (c *packagePutCommand) Run(ctx context.Context, term *Terminal) error {
	p := catalog.Package{Ref: c.ref(), Labels: labelsIn(c.Labels), Status: policy.StatusOf(!c.Paused)}
	if err := c.Fields.text().Fill(&p); err != nil {
		return err
	}
	if c.NoLabels != (len(p.Labels) == 0) {
		return errors.New("give either the package's labels after its id, or --no-labels")
	}
	return c.change(ctx, term, func(client *adminclient.Client) (api.Outcome, string, error) {
		old, getErr := client.Package(ctx, p.Ref)
		outcome, err := client.PutPackage(ctx, p)
		if err == nil && lacksPolicies(ctx, client, p.Labels) {
			term.Remarkf("Nothing caps this package yet: none of its labels has a policy. Check their spelling, or run `capline policy put`.")
		}
		return outcome, replacing(packageName(p.Ref), old.Describe(), p.Describe(), getErr, outcome), err
	})
}

// labelsIn splits arguments at commas and spaces.
func labelsIn(arguments []string) (labels []policy.Label) {
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(arguments, " "), ",", " ")) {
		labels = append(labels, policy.Label(text))
	}
	return labels
}

// lacksPolicies reports whether there are labels, and the API says of each that it has no policy.
func lacksPolicies(ctx context.Context, client *adminclient.Client, labels []policy.Label) bool {
	return len(labels) > 0 && !slices.ContainsFunc(labels, func(label policy.Label) bool {
		_, err := client.Policy(ctx, label)
		return !isNotFound(err)
	})
}

type packageGetCommand struct {
	packageArguments `embed:""`
	apiFlags         `embed:""`
}

func (c *packageGetCommand) Run(ctx context.Context, term *Terminal) error {
	return ask(term, c.apiFlags, func(client *adminclient.Client) (catalog.Package, error) { return client.Package(ctx, c.ref()) },
		func(p catalog.Package) { packageTable(term, p) })
}

type packageListCommand struct {
	Search   string     `arg:"" optional:"" help:"List only packages whose id, seller or labels contain this."`
	Seller   seller.URL `env:"-" placeholder:"URL" help:"List only this seller's."`
	Label    string     `env:"-" help:"List only those with this label."`
	Paused   bool       `env:"-" help:"List only paused packages."`
	apiFlags `embed:""`
}

func (c *packageListCommand) Run(ctx context.Context, term *Terminal) error {
	filter := adminclient.PackageFilter{Seller: c.Seller, Label: policy.Label(c.Label), Search: c.Search, Paused: c.Paused}
	return ask(term, c.apiFlags, func(client *adminclient.Client) ([]catalog.Package, error) { return client.Packages(ctx, filter) },
		func(all []catalog.Package) { packageTable(term, all...) })
}

type packageTarget struct {
	packageArguments `embed:""`
	changeFlags      `embed:""`
}

func (c *packageTarget) setStatus(ctx context.Context, term *Terminal, status policy.Status) error {
	return c.change(ctx, term, func(client *adminclient.Client) (api.Outcome, string, error) {
		outcome, err := client.EditPackage(ctx, c.ref(), func(p *catalog.Package) error { p.Status = status; return nil })
		return outcome, fmt.Sprintf("%s is %s", packageName(c.ref()), status), err
	})
}

type (
	packagePauseCommand  struct{ packageTarget }
	packageResumeCommand struct{ packageTarget }
	packageDeleteCommand struct{ packageTarget }
)

func (c *packagePauseCommand) Run(ctx context.Context, term *Terminal) error {
	return c.setStatus(ctx, term, policy.Paused)
}

func (c *packageResumeCommand) Run(ctx context.Context, term *Terminal) error {
	return c.setStatus(ctx, term, policy.Active)
}

func (c *packageDeleteCommand) Run(ctx context.Context, term *Terminal) error {
	return c.change(ctx, term, func(client *adminclient.Client) (api.Outcome, string, error) {
		outcome, err := client.DeletePackage(ctx, c.ref())
		return outcome, "deleted " + packageName(c.ref()), err
	})
}
