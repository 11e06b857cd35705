package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/seller"
)

type sellersCommand struct {
	Seller   seller.URL `arg:"" optional:"" help:"Only this seller."`
	From     *api.Date  `env:"-" placeholder:"DAY" help:"The first day, such as 2027-03-01, in UTC."`
	To       *api.Date  `env:"-" placeholder:"DAY" help:"The last day."`
	apiFlags `embed:""`
}

func (c *sellersCommand) Run(ctx context.Context, term *Terminal) error {
	return ask(term, c.apiFlags, func(client *adminclient.Client) (api.Tallies, error) {
		return client.Tallies(ctx, c.Seller, c.From, c.To)
	}, func(t api.Tallies) {
		term.Printf("%s to %s in UTC\n\n", t.From, t.To)
		if len(t.Sellers)+len(t.Unregistered) == 0 {
			term.Printf("no events\n")
		}
		tallyTable(term, t.Sellers, len(t.Sellers))
		unregisteredTable(term, t)
	})
}

func tallyTable(term *Terminal, sellers []api.SellerTally, limit int) {
	if len(sellers) == 0 {
		return
	}
	rows := [][]string{{"SELLER", "EVENTS", "DUPLICATES", "REUSED TOKENS", "CONTEXT-ONLY", "UNREGISTERED", "DEAD LETTERS", "UNUSABLE IDENTITIES"}}
	for _, s := range sellers[:min(limit, len(sellers))] {
		var unusable []string
		for _, uidType := range slices.Sorted(maps.Keys(s.Unusable)) {
			unusable = append(unusable, grouped(s.Unusable[uidType])+" "+uidType)
		}
		if unusable == nil {
			unusable = []string{"0"}
		}
		rows = append(rows, []string{
			s.Seller, grouped(s.Events), grouped(s.Duplicates), grouped(s.ReusedTokens), grouped(s.ContextOnly),
			grouped(s.Unregistered), grouped(s.DeadLetters), strings.Join(unusable, ", "),
		})
	}
	if term.Table(rows...); len(sellers) > limit {
		term.Printf("and %s (`capline sellers` lists all)\n", counted(len(sellers)-limit, "smaller one", "smaller ones"))
	}
}

func unregisteredTable(term *Terminal, t api.Tallies) {
	if len(t.Unregistered) == 0 {
		return
	}
	rows := [][]string{{"UNREGISTERED PACKAGE", "SELLER", "EVENTS", "DID YOU MEAN"}}
	for _, p := range t.Unregistered {
		var near string
		if p.Near != nil {
			near = string(p.Near.Seller) + " " + string(p.Near.ID)
		}
		rows = append(rows, []string{string(p.ID), string(p.Seller), grouped(p.Events), near})
	}
	term.Printf("\n")
	if term.Table(rows...); t.UnregisteredTotal > len(t.Unregistered) {
		term.Printf("and %s\n", counted(t.UnregisteredTotal-len(t.Unregistered), "smaller one", "smaller ones"))
	}
}
