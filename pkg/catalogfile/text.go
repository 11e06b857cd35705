package catalogfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.com/capline/pkg/policy"
)

// PolicyText is a policy as people type it, in a file or on a command line.
// An empty field is left out.
type PolicyText struct {
	Max, Window, Suppress, TimeZone, StartsAt, EndsAt string
}

// Policy reads and validates the policy. Any error is a *policy.FieldError.
func (t PolicyText) Policy(status policy.Status) (policy.Policy, error) {
	p := policy.Policy{TimeZone: t.TimeZone, Status: status}
	err := cmp.Or(
		parseInto(&p.Max, "max_impression_count", t.Max, parseCount),
		parseInto(&p.Window, "window", t.Window, policy.ParseWindow),
		parseInto(&p.Suppress, "suppress", t.Suppress, policy.ParseWindow))
	if err != nil {
		return p, err
	}
	if t.Max != "" && p.Max == 0 {
		return p, ErrZeroMax
	}
	err = cmp.Or(
		parseInto(&p.StartsAt, "starts_at", t.StartsAt, func(text string) (time.Time, error) { return parseTime(text, loadZone(t.TimeZone)) }),
		parseInto(&p.EndsAt, "ends_at", t.EndsAt, func(text string) (time.Time, error) { return parseEnd(text, loadZone(t.TimeZone)) }))
	return p, cmp.Or(err, p.Validate())
}

func parseInto[T any](target *T, field, text string, parse func(string) (T, error)) error {
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		return &policy.FieldError{Field: field, Err: err}
	}
	*target = value
	return nil
}

// loadZone leaves a wrong name for Policy.Validate to refuse.
func loadZone(name string) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil {
		return zone
	}
	return time.UTC
}

// parseCount reads decimal digits, so 010 is ten. Scripts write 5.0, but 1.000 may be a thousand.
func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number: write only digits", text)
	}
	return n, nil
}

// timePattern is a date, year first, with or without a time and an offset.
var timePattern = regexp.MustCompile(`(?i)^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:T| +)(\d\d?:\d\d)(:\d\d(?:\.\d+)?)? *(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$`)

// parseTime reads a time, in the policy's zone unless it has an offset. A date is its first moment.
func parseTime(text string, zone *time.Location) (time.Time, error) {
	m := timePattern.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, fmt.Errorf("%q is not a time with its year first: write it as in 2027-03-01T00:00:00Z", text)
	}
	const layout = "2006-1-2 15:04:05"
	wall := fmt.Sprintf("%s-%s-%s %s%s", m[1], m[2], m[3], cmp.Or(m[4], "0:00"), cmp.Or(m[5], ":00"))
	offset := "+0000"
	if strings.ContainsAny(m[6], "+-") {
		offset = (strings.ReplaceAll(m[6], ":", "") + "00")[:5]
	}
	t, err := time.Parse(layout+" -0700", wall+" "+offset)
	if err != nil {
		return t, fmt.Errorf("%q is not a time that exists", text)
	}
	if m[6] != "" {
		return t, nil
	}
	return inZone(t, zone)
}

// inZone finds the one moment at which a zone's clocks show what wall shows in UTC.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	var found []time.Time
	for _, around := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(around).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := t.Zone(); actual == offset && (len(found) == 0 || !found[0].Equal(t)) {
			found = append(found, t)
		}
	}
	if len(found) != 1 {
		return time.Time{}, fmt.Errorf("the clocks of %s skip or repeat %s: add an offset", zone, wall.Format(time.DateTime))
	}
	return found[0], nil
}

// parseEnd refuses a bare date: to a planner it is the campaign's last day, and to a program the first day after.
func parseEnd(text string, zone *time.Location) (time.Time, error) {
	t, err := parseTime(text, zone)
	if err == nil && !strings.Contains(text, ":") {
		err = fmt.Errorf("%s may be the last day or the day after: write %s 00:00 to include it, or %s 00:00 to end before it",
			text, t.AddDate(0, 0, 1).Format(time.DateOnly), t.Format(time.DateOnly))
	}
	return t, err
}
