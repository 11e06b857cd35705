package walltime

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/capline/pkg/policy"
)

// Zone reads an IANA name or an offset. It gives nil for no name.
func Zone(name string) (*time.Location, error) {
	if name = strings.TrimSpace(name); name == "" {
		return nil, nil
	}
	if offset, ok := parseOffset(name); ok {
		return time.FixedZone(name, int(offset.Seconds())), nil
	}
	return policy.LoadZone(name)
}

var (
	utcPattern = regexp.MustCompile(`(?i)^(\(?(Z|UTC?|GMT)\)?|Z ?UTC|Z\[[\w/]+\])$`)
	// Go, Java and JavaScript name the zone after the offset, which alone decides.
	offsetPattern = regexp.MustCompile(`(?i)^\(?(?:UTC?|GMT)? ?([-+])(\d\d?)(?::?([0-5]\d)(?::00)?)?\)?` +
		`(?: [a-z][\w/+-]*| [-+]\d+| ?\[[\w/:+-]+\]| \([^()]+\))?$`)
	abbreviationPattern = regexp.MustCompile(`^[A-Za-z]{2,5}$`)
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
// then it decides a repeated hour.
func place(wall time.Time, suffix string, zone *time.Location) (time.Time, error) {
	if offset, ok := parseOffset(suffix); ok {
		return wall.Add(-offset), nil
	}
	name := strings.Trim(suffix, "[]()")
	abbreviated := abbreviationPattern.MatchString(name)
	if !abbreviated && suffix != "" {
		var err error
		if zone, err = policy.LoadZone(name); err != nil || !strings.Contains(name, "/") {
			return time.Time{}, errors.New("what follows the time is neither an offset nor an IANA time zone")
		}
	}
	if zone == nil {
		return time.Time{}, ErrNoZone
	}
	instants := instantsAt(wall, zone)
	if len(instants) == 0 {
		return time.Time{}, fmt.Errorf("the clocks of %s skip it; %w", zone, ErrAmbiguous)
	}
	if abbreviated {
		instants = slices.DeleteFunc(instants, func(at time.Time) bool { return !strings.EqualFold(at.Format("MST"), name) })
	}
	switch len(instants) {
	case 0:
		return time.Time{}, fmt.Errorf("%s does not use that abbreviation then; %w", zone, ErrAmbiguous)
	case 1:
		return instants[0], nil
	}
	return time.Time{}, fmt.Errorf("the clocks of %s show it twice; %w", zone, ErrAmbiguous)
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
