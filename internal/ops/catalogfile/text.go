package catalogfile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/capline/internal/support/walltime"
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
	err = cmp.Or(parseInto(&p.StartsAt, "starts_at", t.StartsAt, t.parseStart), parseInto(&p.EndsAt, "ends_at", t.EndsAt, t.parseEnd))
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
	if zone, err := policy.LoadZone(name); err == nil {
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

// parseTime reads a time, in the policy's zone unless it has an offset. A date is its first moment.
func parseTime(text string, zone *time.Location) (t time.Time, dateAlone bool, err error) {
	t, err = walltime.Parse(text, zone)
	if dateAlone = errors.Is(err, walltime.ErrDateAlone); dateAlone {
		t, err = walltime.Parse(text+" 00:00", zone)
	}
	if err != nil {
		return t, dateAlone, fmt.Errorf("%q: %w", text, err)
	}
	return t, dateAlone, nil
}

func (t PolicyText) parseStart(text string) (time.Time, error) {
	start, _, err := parseTime(text, loadZone(t.TimeZone))
	return start, err
}

// parseEnd refuses a bare date: to a planner it is the campaign's last day, and to a program the first day after.
func (t PolicyText) parseEnd(text string) (time.Time, error) {
	end, dateAlone, err := parseTime(text, loadZone(t.TimeZone))
	if err == nil && dateAlone {
		err = fmt.Errorf("%s may be the last day or the day after: write %s 00:00 to include it, or %s 00:00 to end before it",
			text, end.AddDate(0, 0, 1).Format(time.DateOnly), end.Format(time.DateOnly))
	}
	return end, err
}
