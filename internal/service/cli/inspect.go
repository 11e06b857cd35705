package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
)

type inspectCommand struct {
	Identities []string `arg:"" name:"identity" help:"One user's identities, as type:token (rampid:abc, hashed_email:sam@example.com) or as keys."`
	Limit      int      `env:"-" default:"20" help:"The most impressions to list. All of them are counted."`
	sellerFlag `embed:""`
	apiFlags   `embed:""`
}

func (c *inspectCommand) Run(ctx context.Context, term *Terminal) error {
	for _, text := range c.Identities {
		if _, err := identity.ParseTokenFrom(c.Seller, text); errors.Is(err, identity.ErrNoSeller) {
			return explainNoSeller(err)
		}
	}
	return ask(term, c.apiFlags, func(client *adminclient.Client) (api.Inspection, error) {
		return client.ForSeller(c.Seller).Inspect(ctx, c.Identities, c.Limit)
	},
		func(in api.Inspection) {
			c.identityTable(term, in)
			standingTable(term, in.Labels)
			impressionTable(term, in)
			storedTable(term, in.Stored)
			for _, note := range in.Notes {
				term.Printf("\n")
				paragraph(term, "", note)
			}
		})
}

func (c *inspectCommand) identityTable(term *Terminal, in api.Inspection) {
	rows := [][]string{{"", "IDENTITY", "KEY", "IMPRESSIONS"}}
	for _, id := range in.Identities {
		name := "(linked)"
		if id.Asked > 0 && id.Asked <= len(c.Identities) {
			name = c.Identities[id.Asked-1]
		}
		rows = append(rows, []string{numbers(id.Number), name, id.Key.String(), grouped(id.Impressions)})
	}
	term.Table(rows...)
}

func standingTable(term *Terminal, labels []api.Standing) {
	if len(labels) == 0 {
		term.Printf("\nNot capped: no impression of this user has a label.\n")
		return
	}
	rows := [][]string{{"LABEL", "STATE", "COUNT", "POLICY", "WINDOW FROM", "CAP LIFTS", "STORED STATE"}}
	for _, s := range labels {
		limit, zone, lifts, stored := "-", "", s.Until, "agrees"
		if s.Policy != nil {
			limit, zone = s.Policy.Describe(), s.Policy.TimeZone
		}
		if s.State == api.Paused {
			lifts = time.Time{}
		}
		if !s.StoredAgrees {
			stored = "DIFFERS"
		}
		rows = append(rows, []string{
			string(s.Label), strings.ReplaceAll(string(s.State), "_", " "), grouped(s.Count), limit, clockOrDash(s.WindowStart, zone), clockOrDash(lifts, zone), stored,
		})
	}
	term.Printf("\n")
	term.Table(rows...)
	for _, s := range labels {
		if s.Policy != nil {
			term.Printf("\n%s\n", s.Label)
			paragraph(term, "  ", s.Explanation)
		}
	}
}

func impressionTable(term *Terminal, in api.Inspection) {
	if len(in.Impressions) == 0 {
		return
	}
	rows := [][]string{{"TIME", "SELLER", "PACKAGE", "IDENTITIES", "COUNTS TOWARD"}}
	for _, i := range in.Impressions {
		row := []string{insight.Clock(i.At, ""), "(not registered)", "-", numbers(i.Identities...), "-"}
		if i.Ref != nil {
			row[1], row[2] = string(i.Seller), string(i.ID)
		}
		if len(i.Counts) > 0 {
			row[4] = catalog.DescribeLabels(i.Counts)
		}
		rows = append(rows, row)
	}
	term.Printf("\n")
	term.Table(rows...)
	if more := in.ImpressionsTotal - len(in.Impressions); more > 0 {
		term.Printf("and %s (--limit lists more)\n", counted(more, "older one", "older ones"))
	}
}

func storedTable(term *Terminal, stored api.Stored) {
	if stored.Agrees {
		term.Printf("\nStored cap state agrees (%s).\n", counted(stored.Entries, "entry", "entries"))
		return
	}
	term.Printf("\nStored cap state differs in %s:\n", counted(stored.Wrong, "entry", "entries"))
	rows := [][]string{{"", "ENTRY", "STORED UNTIL", "SHOULD BE"}}
	for _, d := range stored.Differences {
		rows = append(rows, []string{numbers(d.Identity), string(d.Field), clockOrDash(d.Stored, ""), clockOrDash(d.Expected, "")})
	}
	term.Table(rows...)
}

func clockOrDash(t time.Time, zone string) string {
	if t.IsZero() {
		return "-"
	}
	return insight.Clock(t, zone)
}

func numbers(identities ...api.Number) string {
	var text strings.Builder
	for _, n := range identities {
		fmt.Fprintf(&text, "#%d ", n)
	}
	return strings.TrimSpace(text.String())
}
