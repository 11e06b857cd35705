package catalogfile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/internal/support/walltime"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// Text is a policy or a package as people type it, in a file or on a command
// line: each value under its field's name in JSON. An empty value is left out.
type Text map[string]string

// Policy reads and validates a policy. Any error is a *policy.FieldError.
func (t Text) Policy() (p policy.Policy, err error) {
	err = t.EditPolicy(&p)
	return p, err
}

// EditPolicy sets those fields of a policy that t has, and validates it. Any error is a *policy.FieldError.
func (t Text) EditPolicy(p *policy.Policy) error {
	err := t.Fill(p)
	if err == nil && t["max_impression_count"] != "" {
		err = p.ValidateGivenMax()
	}
	return cmp.Or(err, p.Validate())
}

// Fill sets those fields of the struct at target that t has. Any error is a *policy.FieldError.
func (t Text) Fill(target any) error {
	parent := reflect.ValueOf(target).Elem()
	for _, f := range jsonfield.Of(parent.Type()) {
		if t[f.Name] == "" {
			continue
		}
		if err := t.parse(f.Name, f.In(parent)); err != nil {
			return &policy.FieldError{Field: f.Name, Err: err}
		}
	}
	return nil
}

func (t Text) parse(name string, into reflect.Value) (err error) {
	text := t[name]
	switch target := into.Addr().Interface().(type) {
	case *int:
		*target, err = parseCount(text)
	case *bool:
		*target, err = parseBool(text)
	case *policy.Status:
		var active bool
		active, err = parseBool(text)
		*target = policy.StatusOf(active)
	case *policy.Window:
		*target, err = policy.ParseWindow(text)
	case *policy.Per:
		*target = policy.Per(strings.ToLower(text))
	case *seller.URL:
		*target, err = seller.Parse(text)
	case *time.Time:
		*target, err = parseTime(text, loadZone(t["time_zone"]), name == "ends_at")
	default:
		into.SetString(text)
	}
	return err
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "y", "1":
		return true, nil
	case "false", "no", "off", "n", "0":
		return false, nil
	}
	return false, fmt.Errorf("must be true or false, not %q", text)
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

// parseTime reads a time, which is in zone unless it has an offset. A date alone
// is its first moment. As an end it is refused: a planner means the campaign's
// last day by it, and a program the first day after.
func parseTime(text string, zone *time.Location, isEnd bool) (time.Time, error) {
	t, err := walltime.Parse(text, zone)
	dateAlone := errors.Is(err, walltime.ErrDateAlone)
	if dateAlone {
		t, err = walltime.Parse(text+" 00:00", zone)
	}
	switch {
	case err != nil:
		return t, fmt.Errorf("%q: %w", text, err)
	case dateAlone && isEnd:
		return t, fmt.Errorf("%s may be the last day or the day after: write %s 00:00 to include it, or %s 00:00 to end before it",
			text, t.AddDate(0, 0, 1).Format(time.DateOnly), t.Format(time.DateOnly))
	}
	return t, nil
}
