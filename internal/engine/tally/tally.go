// Package tally keeps daily figures of what did not count toward a cap, by seller. They are in
// the store, so they outlive a process and add up over instances. Nothing is decided on them:
// a crash loses their last second, and a write that is retried may add twice.
package tally

import (
	"fmt"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/seller"
)

// Figure is one thing that is counted. Its text is a stored format.
type Figure string

// The figures. Events is all that a worker read, and holds the others.
const (
	Events       Figure = "events"
	Duplicates   Figure = "duplicate"
	ReusedTokens Figure = "reused_token"
	ContextOnly  Figure = "context_only"
	Unregistered Figure = "unregistered"
	DeadLetters  Figure = "dead_letter"
)

const unusablePrefix = "unusable:"

// Unusable is the figure of the identities of one type that Identity Match could not use.
// Callers keep the types to a fixed few.
func Unusable(uidType string) Figure { return Figure(unusablePrefix + uidType) }

// SellerName returns the name under which a seller is counted: its own only if
// it has a registered package, so that strangers cannot make new names.
func SellerName(snapshot *catalog.Snapshot, url seller.URL) seller.URL {
	for p := range snapshot.SellerPackages(url) {
		return p.Seller
	}
	return api.UnknownSeller
}

// sheet is one of a day's hashes. Each has its own bound, so that strangers crowd out nobody else.
type sheet string

const (
	// figures has the field "<figure>\n<seller>".
	figures sheet = "figures"
	// packages has the field "<package id>\n<seller>" for each unregistered package of a registered seller.
	packages sheet = "packages"
	// strangers has the same for all other sellers.
	strangers sheet = "strangers"
)

// maxFields holds a day's packages to 200 kB, and its strangers, whose names may have 2 kB, to 250 kB.
// The catalog bounds figures, to about ten for each seller.
var maxFields = map[sheet]int{figures: 1 << 20, packages: 2000, strangers: 100}

// maxPackagesOfSeller leaves room on a sheet when a seller puts a new id into every pixel.
const maxPackagesOfSeller = 100

type page struct {
	day   api.Date
	sheet sheet
}

func (p page) name() string { return fmt.Sprintf("tally:v1:%s:%s", p.day, p.sheet) }

const day = 24 * time.Hour

// DayOf returns a time's day in UTC.
func DayOf(t time.Time) api.Date { return api.Date(t.Unix() / int64(day.Seconds())) }
