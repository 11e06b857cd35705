package cli

import (
	"context"
	"errors"

	"example.com/capline/pkg/adminclient"
	"example.com/capline/pkg/api"
)

type reportCommand struct {
	labelArgument `embed:""`
	From          *api.Date `env:"-" placeholder:"DAY" help:"The first day, such as 2027-03-01, in the policy's time zone."`
	To            *api.Date `env:"-" placeholder:"DAY" help:"The last day."`
	CSV           bool      `name:"csv" env:"-" help:"Print CSV: a row for each day and package, or the table that --by names."`
	By            api.Table `env:"-" enum:"day-package,seller,package,day,frequency,total" default:"day-package" help:"Which table --csv prints: ${enum}."`
	apiFlags      `embed:""`
}

func (c *reportCommand) Run(ctx context.Context, term *Terminal) error {
	if c.CSV && term.JSON || !c.CSV && c.By != api.ByDayAndPackage {
		return errors.New("--by goes with --csv, and --csv does not go with --json")
	}
	scope := api.Scope{Label: c.Label, From: c.From, To: c.To, Rows: c.CSV && c.By == api.ByDayAndPackage}
	var writeErr error
	err := ask(term, c.apiFlags, func(client *adminclient.Client) (api.Report, error) {
		progress := term.Progress("reading users")
		defer progress.Finish()
		return client.Report(ctx, scope, progress.Set)
	}, func(report api.Report) {
		if c.CSV {
			writeErr = report.WriteCSV(term.Out, c.By)
		} else {
			showReport(term, report)
		}
	})
	return errors.Join(err, writeErr)
}

func showReport(term *Terminal, r api.Report) {
	limit := "no policy"
	if r.Policy != nil {
		limit = r.Policy.Describe()
	}
	term.Printf("%s (%s), %s to %s in %s\n\n", r.Label, limit, r.From, r.To, r.TimeZone)
	term.Table(
		[]string{"impressions", grouped(r.Impressions), grouped(r.ContextOnly) + " of them context-only"},
		[]string{"over-delivered for people", grouped(r.OverPeople), percent(r.OverPeople, r.Impressions) + " of impressions; " + grouped(r.Late) + " of them late"},
		[]string{"over-delivered for identities", grouped(r.Over), percent(r.Over, r.Impressions) + " of impressions"},
		[]string{"people reached", grouped(r.PeopleReached)},
		[]string{"identities reached", grouped(r.Reached)},
		[]string{"identities capped now", grouped(r.CappedNow)},
	)
	sellerTable(term, r.Sellers)
	deliveryTable(term, []string{"SELLER", "PACKAGE"}, mostRows, r.Packages, func(p api.PackageDelivery) ([]string, api.Delivery) {
		return []string{string(p.Seller), string(p.ID)}, p.Delivery
	})
	deliveryTable(term, []string{"DAY"}, len(r.Days), r.Days, func(d api.DayDelivery) ([]string, api.Delivery) {
		return []string{d.Day.String()}, d.Delivery
	})
	frequencyTable(term, r)
	if len(r.Tallies) > 0 {
		term.Printf("\nWhat did not count, over all of each seller's packages, by days in UTC:\n")
		tallyTable(term, r.Tallies, mostRows)
	}
	term.Printf("\n")
	for _, note := range r.Notes {
		paragraph(term, "", note)
	}
}

// mostRows is how many sellers or packages a terminal gets.
const mostRows = 20

func sellerTable(term *Terminal, sellers []api.SellerDelivery) {
	deliveryTable(term, []string{"SELLER"}, mostRows, sellers, func(s api.SellerDelivery) ([]string, api.Delivery) {
		return []string{string(s.Seller)}, s.Delivery
	})
}

func deliveryTable[T any](term *Terminal, header []string, limit int, all []T, split func(T) (names []string, d api.Delivery)) {
	if len(all) == 0 {
		return
	}
	var most int64
	for _, item := range all {
		_, d := split(item)
		most = max(most, d.Impressions)
	}
	rows := [][]string{append(header, "IMPRESSIONS", "CONTEXT-ONLY", "OVER: PEOPLE", "OVER: IDENTITIES", "LATE", "")}
	for _, item := range all[:min(limit, len(all))] {
		names, d := split(item)
		share := func(n int64) string { return grouped(n) + " (" + percent(n, d.Impressions) + ")" }
		rows = append(rows, append(names, grouped(d.Impressions), grouped(d.ContextOnly), share(d.OverPeople), share(d.Over), grouped(d.Late), bar(d.Impressions, most)))
	}
	term.Printf("\n")
	if term.Table(rows...); len(all) > limit {
		term.Printf("and %s (--csv lists all)\n", counted(len(all)-limit, "smaller one", "smaller ones"))
	}
}

func frequencyTable(term *Terminal, r api.Report) {
	if len(r.Frequency) == 0 {
		return
	}
	var most int64
	for _, f := range r.Frequency {
		most = max(most, f.People)
	}
	rows := [][]string{{"FREQUENCY", "IDENTITIES", "SHARE", "PEOPLE", "SHARE", ""}}
	for _, f := range r.Frequency {
		name := grouped(f.From)
		if f.To > f.From {
			name += "-" + grouped(f.To)
		}
		rows = append(rows, []string{name, grouped(f.Identities), percent(f.Identities, r.Reached), grouped(f.People), percent(f.People, r.PeopleReached), bar(f.People, most)})
	}
	term.Printf("\n")
	term.Table(rows...)
}
