package playlog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// zones turns wall-clock times into instants.
type zones struct {
	// local is the zone of times that name none. It may be nil.
	local *time.Location
	// named holds the zones that rows have named: loading one parses a file.
	named sync.Map
}

func (z *zones) load(name string) (*time.Location, error) {
	known, _ := z.named.Load(name)
	if zone, ok := known.(*time.Location); ok {
		return zone, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not an IANA time zone, such as Europe/Berlin", name)
	}
	z.named.Store(name, zone)
	return zone, nil
}

// newZones takes the --time-zone option: an IANA name, an offset, or nothing.
func newZones(name string) (*zones, error) {
	if name = trim(name); name == "" {
		return &zones{}, nil
	}
	if offset, ok := parseOffset(name); ok {
		return &zones{local: time.FixedZone(name, int(offset.Seconds()))}, nil
	}
	local, err := new(zones).load(name)
	if err != nil {
		return nil, fmt.Errorf("--time-zone: %w", err)
	}
	return &zones{local: local}, nil
}

var (
	utcPattern = regexp.MustCompile(`(?i)^(\(?(Z|UTC?|GMT)\)?|Z ?UTC|Z\[[\w/]+\])$`)
	// Go, Java and JavaScript name the zone after the offset, which alone decides.
	offsetPattern = regexp.MustCompile(`(?i)^\(?(?:UTC?|GMT)? ?([-+])(\d\d?)(?::?([0-5]\d)(?::00)?)?\)?` +
		`(?: [a-z][\w/+-]*| [-+]\d+| ?\[[\w/:+-]+\]| \([^()]+\))?$`)
	abbreviationPattern = regexp.MustCompile(`^[A-Za-z]{2,5}$`)
	zoneNamePattern     = regexp.MustCompile(`^[A-Z][a-zA-Z]+(/[A-Z][\w+-]+){1,2}$`)
)

func parseOffset(text string) (time.Duration, bool) {
	m := offsetPattern.FindStringSubmatch(text)
	if m == nil {
		return 0, utcPattern.MatchString(text)
	}
	offset := time.Duration(number(m[2]))*time.Hour + time.Duration(number(m[3]))*time.Minute
	if m[1] == "-" {
		offset = -offset
	}
	const farthest = 14 * time.Hour // Kiribati
	return offset, offset.Abs() <= farthest
}

// place returns the instant at which clocks showed wall in the zone that
// suffix names. An abbreviation says too little by itself, since CST and IST
// each stand for three offsets. It must be one that the local zone uses, and
// then it settles a repeated hour.
func (z *zones) place(wall time.Time, suffix string) (time.Time, error) {
	if offset, ok := parseOffset(suffix); ok {
		return wall.Add(-offset), nil
	}
	zone, abbreviation := z.local, ""
	switch name := strings.Trim(suffix, "[]()"); {
	case abbreviationPattern.MatchString(name):
		abbreviation = " " + strings.ToUpper(name)
	case zoneNamePattern.MatchString(name):
		var err error
		if zone, err = z.load(name); err != nil {
			return wall, refuse(BadTime, "time: %v", err)
		}
	case suffix != "":
		return wall, refuse(BadTime, "time ends in %.40q, which is neither an offset nor a time zone", withoutTokens(suffix))
	}
	shown := func() string { return wall.Format(time.DateTime) + abbreviation }
	if zone == nil {
		return wall, refuse(MissingZone, "time is %s, with no offset: name its zone, as in --time-zone Europe/Berlin", shown())
	}
	instants := instantsAt(wall, zone)
	if len(instants) == 0 {
		return wall, refuse(AmbiguousTime, "time is %s, which the clocks of %s skip: check the zone, or give the offset", shown(), zone)
	}
	if abbreviation != "" {
		instants = slices.DeleteFunc(instants, func(at time.Time) bool { return !strings.EqualFold(at.Format(" MST"), abbreviation) })
	}
	switch len(instants) {
	case 0:
		return wall, refuse(AmbiguousTime, "time is %s, but %s does not use that abbreviation then: check the zone, or give the offset", shown(), zone)
	case 1:
		return instants[0], nil
	}
	return wall, refuse(AmbiguousTime, "time is %s, which the clocks of %s show twice: give the offset", shown(), zone)
}

// instantsAt returns each instant at which a zone's clocks showed wall: none, one or two.
func instantsAt(wall time.Time, zone *time.Location) (instants []time.Time) {
	// No offset reaches a day, so these two lie on either side of a change of clocks near wall.
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		at := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := at.Zone(); actual == offset && !slices.ContainsFunc(instants, at.Equal) {
			instants = append(instants, at)
		}
	}
	return instants
}
