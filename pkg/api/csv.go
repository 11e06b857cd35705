package api

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
)

// Table is one of a report's tables.
type Table string

// The tables. ByDayAndPackage needs Scope.Rows.
const (
	ByDayAndPackage Table = "day-package"
	BySeller        Table = "seller"
	ByPackage       Table = "package"
	ByDay           Table = "day"
	ByFrequency     Table = "frequency"
	Total           Table = "total"
)

// WriteCSV writes one table, with a header. No cell is a formula to a spreadsheet.
func (r Report) WriteCSV(w io.Writer, table Table) error {
	rows := r.table(table)
	if rows == nil {
		return fmt.Errorf("a report has no table %q", table)
	}
	for _, row := range rows {
		for i := range row {
			row[i] = formulaStart.ReplaceAllString(row[i], "$1'$2")
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// formulaStart matches where a spreadsheet would begin a formula: at the start
// of a cell, or after a semicolon, which is the separator in much of Europe.
var formulaStart = regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`)

func (r Report) table(table Table) (rows [][]string) {
	header := func(names ...string) {
		rows = append(rows, append(names, "impressions", "context_only", "over_delivered", "over_delivered_late", "over_delivered_people"))
	}
	row := func(d Delivery, names ...string) {
		rows = append(rows, append(names, digits(d.Impressions), digits(d.ContextOnly), digits(d.Over), digits(d.Late), digits(d.OverPeople)))
	}
	switch table {
	case ByDayAndPackage:
		header("day", "seller_agent_url", "package_id")
		for _, d := range r.Rows {
			row(d.Delivery, d.Day.String(), string(d.Seller), string(d.ID))
		}
	case BySeller:
		header("seller_agent_url")
		for _, d := range r.Sellers {
			row(d.Delivery, string(d.Seller))
		}
	case ByPackage:
		header("seller_agent_url", "package_id")
		for _, d := range r.Packages {
			row(d.Delivery, string(d.Seller), string(d.ID))
		}
	case ByDay:
		header("day")
		for _, d := range r.Days {
			row(d.Delivery, d.Day.String())
		}
	case ByFrequency:
		rows = append(rows, []string{"impressions_from", "impressions_to", "identities", "people"})
		for _, f := range r.Frequency {
			rows = append(rows, []string{strconv.Itoa(f.From), strconv.Itoa(f.To), digits(f.Identities), digits(f.People)})
		}
	case Total:
		header("fcap_key", "from", "to", "time_zone", "identities_reached", "identities_capped")
		row(r.Delivery, string(r.Label), r.From.String(), r.To.String(), r.TimeZone, digits(r.Reached), digits(r.CappedNow))
		// It comes last, so that the other columns are where spreadsheets expect them.
		rows[0], rows[1] = append(rows[0], "people_reached"), append(rows[1], digits(r.PeopleReached))
	}
	return rows
}

func digits(n int64) string { return strconv.FormatInt(n, 10) }
