package insight

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// frequencyBounds are the highest counts of the histogram's bars: one bar for
// each count that a cap is usually set at, and wider ones beyond.
var frequencyBounds = [...]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15, 20, 30, 50, 100, 1000, logformat.MaxImpressions}

// period is some days in a time zone.
type period struct {
	zone     *time.Location
	from, to api.Date
}

func newPeriod(scope api.Scope, zoneName string) (period, error) {
	zone, err := policy.LoadZone(zoneName)
	p := period{zone, *cmp.Or(scope.From, new(api.Date(math.MinInt32))), *cmp.Or(scope.To, new(api.Date(math.MaxInt32)))}
	if p.from > p.to {
		return p, &policy.FieldError{Field: "to", Err: errors.New("the last day is before the first")}
	}
	return p, err
}

// day returns an impression's day, and whether it is in the period.
func (p period) day(i logformat.Impression) (api.Date, bool) {
	day := dateOf(i.At, p.zone)
	return day, p.from <= day && day <= p.to
}

type cell struct {
	day api.Date
	pkg catalog.Fingerprint
}

// ledger holds a report's sums. They grow with packages and days, never with users or impressions.
type ledger struct {
	packages map[catalog.Fingerprint]api.Delivery
	days     map[api.Date]api.Delivery
	// cells is nil unless rows are wanted.
	cells map[cell]api.Delivery

	identities, people histogram
	capped, fullLogs   int64
	unreadable         bool
	// overBefore is the over-delivery from before the first policy.
	overBefore int64
	// overLinked says that some over-delivery shows only for people.
	overLinked bool
}

func newLedger(rows bool) *ledger {
	l := &ledger{packages: map[catalog.Fingerprint]api.Delivery{}, days: map[api.Date]api.Delivery{}}
	if rows {
		l.cells = map[cell]api.Delivery{}
	}
	return l
}

func (l *ledger) add(at cell, d api.Delivery) {
	l.packages[at.pkg], l.days[at.day] = l.packages[at.pkg].Plus(d), l.days[at.day].Plus(d)
	if l.cells != nil && len(l.cells) <= api.MaxRows {
		l.cells[at] = l.cells[at].Plus(d)
	}
}

func (l *ledger) checkSize() error {
	if len(l.cells) > api.MaxRows {
		return &policy.FieldError{Field: "rows", Err: fmt.Errorf("this report has more than %d rows: ask for fewer days, with from and to", api.MaxRows)}
	}
	return nil
}

// histogram counts identities or people by their impressions in the period.
type histogram [len(frequencyBounds)]int64

func (h *histogram) add(impressions int) {
	if impressions > 0 {
		bar, _ := slices.BinarySearch(frequencyBounds[:], min(impressions, logformat.MaxImpressions))
		h[bar]++
	}
}

// fill writes the sums into a report.
func (l *ledger) fill(report *api.Report, snapshot *catalog.Snapshot) {
	report.CappedNow = l.capped
	report.Frequency, report.Sellers, report.Packages, report.Days = []api.Frequency{}, []api.SellerDelivery{}, []api.PackageDelivery{}, []api.DayDelivery{}
	from, bars := 1, 0
	for bar, to := range frequencyBounds {
		report.Frequency = append(report.Frequency, api.Frequency{From: from, To: to, Identities: l.identities[bar], People: l.people[bar]})
		report.Reached, report.PeopleReached = report.Reached+l.identities[bar], report.PeopleReached+l.people[bar]
		if from = to + 1; l.identities[bar]+l.people[bar] > 0 {
			bars = bar + 1
		}
	}
	report.Frequency = report.Frequency[:bars]

	sellers := map[seller.URL]api.Delivery{}
	for f, d := range l.packages {
		ref, _ := snapshot.Lookup(f) // Only a registered package has a label.
		report.Packages = append(report.Packages, api.PackageDelivery{Ref: ref, Delivery: d})
		sellers[ref.Seller], report.Delivery = sellers[ref.Seller].Plus(d), report.Plus(d)
	}
	slices.SortFunc(report.Packages, func(a, b api.PackageDelivery) int {
		return cmp.Or(cmp.Compare(b.Impressions, a.Impressions), compareRefs(a.Ref, b.Ref))
	})
	for _, url := range slices.Sorted(maps.Keys(sellers)) {
		report.Sellers = append(report.Sellers, api.SellerDelivery{Seller: url, Delivery: sellers[url]})
	}
	slices.SortStableFunc(report.Sellers, func(a, b api.SellerDelivery) int { return cmp.Compare(b.Impressions, a.Impressions) })

	if days := slices.Sorted(maps.Keys(l.days)); len(days) > 0 {
		for day := days[0]; day <= days[len(days)-1]; day++ {
			report.Days = append(report.Days, api.DayDelivery{Day: day, Delivery: l.days[day]})
		}
	}
	for at, d := range l.cells {
		ref, _ := snapshot.Lookup(at.pkg)
		report.Rows = append(report.Rows, api.Row{Day: at.day, PackageDelivery: api.PackageDelivery{Ref: ref, Delivery: d}})
	}
	slices.SortFunc(report.Rows, func(a, b api.Row) int { return cmp.Or(cmp.Compare(a.Day, b.Day), compareRefs(a.Ref, b.Ref)) })
}

func compareRefs(a, b catalog.Ref) int {
	return cmp.Or(cmp.Compare(a.Seller, b.Seller), cmp.Compare(a.ID, b.ID))
}

// dateOf returns the day on which a Unix millisecond falls in a time zone.
func dateOf(at int64, zone *time.Location) api.Date {
	_, offset := time.UnixMilli(at).In(zone).Zone()
	return api.Date((at/1000 + int64(offset)) / (24 * 60 * 60))
}
