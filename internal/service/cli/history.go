package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

type historyCommand struct {
	Label    string           `arg:"" optional:"" help:"Show only this label's policy, and packages that were put with it."`
	Seller   seller.URL       `env:"-" placeholder:"URL" help:"Show only this seller's packages."`
	Package  string           `env:"-" placeholder:"ID" help:"Show only packages with this id."`
	Before   catalog.Revision `env:"-" placeholder:"REVISION" help:"Show only changes before this revision."`
	Limit    int              `env:"-" default:"50" help:"The most changes to show."`
	apiFlags `embed:""`
}

func (c *historyCommand) Run(ctx context.Context, term *Terminal) error {
	filter := adminclient.HistoryFilter{
		Label: policy.Label(c.Label), Package: catalog.Ref{Seller: c.Seller, ID: catalog.PackageID(c.Package)}, Before: c.Before, Limit: c.Limit,
	}
	return ask(term, c.apiFlags, func(client *adminclient.Client) (api.HistoryPage, error) { return client.History(ctx, filter) },
		func(page api.HistoryPage) {
			rows := [][]string{{"REVISION", "TIME", "BY", "CHANGE", "BEFORE", "NOW"}}
			for _, change := range page.Changes {
				name, now := describeChange(change.Change)
				verb, _, _ := strings.Cut(string(change.Kind), "_")
				rows = append(rows, []string{
					strconv.FormatInt(int64(change.Revision), 10), change.At.Format(time.RFC3339), cmp.Or(change.By, "-"),
					verb + " " + name, cmp.Or(change.Description.Before, "-"), cmp.Or(now, "-"),
				})
			}
			if term.Table(rows...); page.Next != 0 {
				term.Remarkf("for older changes, add --before %d", page.Next)
			}
		})
}
