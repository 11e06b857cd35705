package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/policy"
)

type policyCommand struct {
	Put    policyPutCommand    `cmd:"" help:"Create a label's policy, or replace all of it."`
	Set    policySetCommand    `cmd:"" help:"Change some fields of a policy, and keep the rest."`
	Get    policyGetCommand    `cmd:"" help:"Show a label's policy."`
	List   policyListCommand   `cmd:"" help:"List policies."`
	Pause  policyPauseCommand  `cmd:"" help:"Switch a policy off. Its impressions are still counted."`
	Resume policyResumeCommand `cmd:"" help:"Switch a paused policy on."`
	Delete policyDeleteCommand `cmd:"" help:"Delete a label's policy, which frees its users."`
}

type labelArgument struct {
	Label policy.Label `arg:"" help:"The label (fcap_key), such as campaign:42."`
}

// policyFlags describe a policy.
type policyFlags struct {
	Fields fieldFlags `embed:""`
	Paused bool       `env:"-" help:"Keep the policy switched off."`
}

func (f policyFlags) policy() (policy.Policy, error) {
	p, err := f.Fields.text().Policy()
	p.Status = policy.StatusOf(!f.Paused)
	return p, err
}

func policyTable(term *Terminal, policies ...api.Policy) {
	rows := [][]string{{"LABEL", "MAX", "WINDOW", "COOLDOWN", "ZONE", "PER", "STRICT", "STATE"}}
	for _, p := range policies {
		most, strict := "-", "-"
		if p.Strict {
			strict = "yes"
		}
		if p.Max > 0 {
			most = strconv.Itoa(p.Max)
		}
		rows = append(rows, []string{
			string(p.Label), most, cmp.Or(p.DescribeWindow(), "-"), cmp.Or(p.Suppress.String(), "-"), cmp.Or(p.TimeZone, "UTC"),
			cmp.Or(string(p.Per), "-"), strict, p.Status.String(),
		})
	}
	term.Table(rows...)
}

type policyPutCommand struct {
	labelArgument `embed:""`
	policyFlags   `embed:""`
	changeFlags   `embed:""`
}

func (c *policyPutCommand) Run(ctx context.Context, term *Terminal) error {
	p, err := c.policy()
	if err != nil {
		return err
	}
	return c.change(ctx, term, func(client *adminclient.Client) (api.Outcome, string, error) {
		old, getErr := client.Policy(ctx, c.Label)
		outcome, err := client.PutPolicy(ctx, c.Label, p)
		return outcome, replacing("policy "+string(c.Label), old.Describe(), p.Describe(), getErr, outcome), err
	})
}

type policyGetCommand struct {
	labelArgument `embed:""`
	apiFlags      `embed:""`
}

func (c *policyGetCommand) Run(ctx context.Context, term *Terminal) error {
	return ask(term, c.apiFlags, func(client *adminclient.Client) (api.Policy, error) { return client.Policy(ctx, c.Label) },
		func(p api.Policy) { policyTable(term, p) })
}

type policyListCommand struct {
	Search   string `arg:"" optional:"" help:"List only labels that contain this."`
	Paused   bool   `env:"-" help:"List only paused policies."`
	apiFlags `embed:""`
}

func (c *policyListCommand) Run(ctx context.Context, term *Terminal) error {
	return ask(term, c.apiFlags, func(client *adminclient.Client) ([]api.Policy, error) {
		all, err := client.Policies(ctx, c.Search)
		return slices.DeleteFunc(all, func(p api.Policy) bool { return c.Paused && p.Status != policy.Paused }), err
	},
		func(all []api.Policy) { policyTable(term, all...) })
}

type policyTarget struct {
	labelArgument `embed:""`
	changeFlags   `embed:""`
}

func (c *policyTarget) setStatus(ctx context.Context, term *Terminal, status policy.Status) error {
	return c.change(ctx, term, func(client *adminclient.Client) (api.Outcome, string, error) {
		outcome, err := client.EditPolicy(ctx, c.Label, func(p *policy.Policy) error { p.Status = status; return nil })
		return outcome, fmt.Sprintf("policy %s is %s", c.Label, status), err
	})
}

type (
	policyPauseCommand  struct{ policyTarget }
	policyResumeCommand struct{ policyTarget }
	policyDeleteCommand struct{ policyTarget }
)

func (c *policyPauseCommand) Run(ctx context.Context, term *Terminal) error {
	return c.setStatus(ctx, term, policy.Paused)
}

func (c *policyResumeCommand) Run(ctx context.Context, term *Terminal) error {
	return c.setStatus(ctx, term, policy.Active)
}

func (c *policyDeleteCommand) Run(ctx context.Context, term *Terminal) error {
	return c.change(ctx, term, func(client *adminclient.Client) (api.Outcome, string, error) {
		outcome, err := client.DeletePolicy(ctx, c.Label)
		return outcome, "deleted policy " + string(c.Label), err
	})
}
