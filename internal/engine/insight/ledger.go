package insight

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// frequencyBounds are the highest counts of the histogram's bars: one bar for
// each count that a cap is usually set at, and wider ones beyond.
var frequencyBounds = [...]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15, 20, 30, 50, 100, 1000, exposure.MaxImpressions}

// period is some days in a time zone.
type period struct {
	zone     *time.Location
	from, to Date
}

func newPeriod(scope Scope, zoneName string) (period, error) {
	zone, err := policy.LoadZone(zoneName)
	p := period{zone, *cmp.Or(scope.From, new(Date(math.MinInt32))), *cmp.Or(scope.To, new(Date(math.MaxInt32)))}
	if p.from > p.to {
		return p, &policy.FieldError{Field: "to", Err: errors.New("the last day is before the first")}
	}
	return p, err
}

// day returns an impression's day, and whether it is in the period.
func (p period) day(i exposure.Impression) (Date, bool) {
	day := dateOf(i.At, p.zone)
	return day, p.from <= day && day <= p.to
}

type cell struct {
	day Date
	pkg catalog.Fingerprint
}

// ledger holds a report's sums. They grow with packages and days, never with users or impressions.
type ledger struct {
	packages map[catalog.Fingerprint]Delivery
	days     map[Date]Delivery
	// cells is nil unless rows are wanted.
	cells map[cell]Delivery

	frequency                    [len(frequencyBounds)]int64
	capped, fullLogs, unreadable int64
	// overBefore is the over-delivery from before the first policy.
	overBefore int64
}

func newLedger(rows bool) *ledger {
	l := &ledger{packages: map[catalog.Fingerprint]Delivery{}, days: map[Date]Delivery{}}
	if rows {
		l.cells = map[cell]Delivery{}
	}
	return l
}

func (l *ledger) add(at cell, d Delivery) {
	l.packages[at.pkg], l.days[at.day] = l.packages[at.pkg].plus(d), l.days[at.day].plus(d)
	if l.cells != nil && len(l.cells) <= MaxRows {
		l.cells[at] = l.cells[at].plus(d)
	}
}

func (l *ledger) checkSize() error {
	if len(l.cells) > MaxRows {
		return &policy.FieldError{Field: "rows", Err: fmt.Errorf("this report has more than %d rows: ask for fewer days, with from and to", MaxRows)}
	}
	return nil
}

// addIdentity counts an identity that had some impressions in the period.
func (l *ledger) addIdentity(impressions int) {
	if impressions > 0 {
		bar, _ := slices.BinarySearch(frequencyBounds[:], min(impressions, exposure.MaxImpressions))
		l.frequency[bar]++
	}
}

// fill writes the sums into a report.
func (l *ledger) fill(report *Report, snapshot *catalog.Snapshot) {
	report.CappedNow = l.capped
	report.Frequency, report.Sellers, report.Packages, report.Days = []Frequency{}, []SellerDelivery{}, []PackageDelivery{}, []DayDelivery{}
	from, bars := 1, 0
	for bar, to := range frequencyBounds {
		report.Frequency = append(report.Frequency, Frequency{from, to, l.frequency[bar]})
		if from = to + 1; l.frequency[bar] > 0 {
			report.Reached, bars = report.Reached+l.frequency[bar], bar+1
		}
	}
	report.Frequency = report.Frequency[:bars]

	sellers := map[seller.URL]Delivery{}
	for f, d := range l.packages {
		ref, _ := snapshot.Lookup(f) // Only a registered package has a label.
		report.Packages = append(report.Packages, PackageDelivery{ref, d})
		sellers[ref.Seller], report.Delivery = sellers[ref.Seller].plus(d), report.plus(d)
	}
	slices.SortFunc(report.Packages, func(a, b PackageDelivery) int {
		return cmp.Or(cmp.Compare(b.Impressions, a.Impressions), compareRefs(a.Ref, b.Ref))
	})
	for _, url := range slices.Sorted(maps.Keys(sellers)) {
		report.Sellers = append(report.Sellers, SellerDelivery{url, sellers[url]})
	}
	slices.SortStableFunc(report.Sellers, func(a, b SellerDelivery) int { return cmp.Compare(b.Impressions, a.Impressions) })

	if days := slices.Sorted(maps.Keys(l.days)); len(days) > 0 {
		for day := days[0]; day <= days[len(days)-1]; day++ {
			report.Days = append(report.Days, DayDelivery{day, l.days[day]})
		}
	}
	for at, d := range l.cells {
		ref, _ := snapshot.Lookup(at.pkg)
		report.Rows = append(report.Rows, Row{at.day, PackageDelivery{ref, d}})
	}
	slices.SortFunc(report.Rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Day, b.Day), compareRefs(a.Ref, b.Ref)) })
}

func compareRefs(a, b catalog.Ref) int {
	return cmp.Or(cmp.Compare(a.Seller, b.Seller), cmp.Compare(a.ID, b.ID))
}
