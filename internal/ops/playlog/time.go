package playlog

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.com/capline/internal/support/walltime"
	"example.com/capline/pkg/pixel"
)

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// startsLikeTime reports whether text starts with a year or a Unix time.
func startsLikeTime(text string) bool { return len(text) >= 4 && isDigits(text[:4]) }

// parseTime reads a date and time, or a Unix time. Any error is an *event.Rejection.
func parseTime(text string, local *time.Location) (time.Time, error) {
	if at, isUnix, err := parseUnix(text); isUnix {
		return at, err
	}
	if len(text) > 7 && strings.Count(text[:8], "/") == 2 && !startsLikeTime(text) { // As nginx and Apache write it.
		if at, err := time.Parse("02/Jan/2006:15:04:05 -0700", strings.Trim(text, "[]")); err == nil {
			return at, nil
		}
	}
	at, err := walltime.Parse(text, local)
	reason, advice := BadTime, ""
	switch {
	case err == nil:
		return at, nil
	case errors.Is(err, walltime.ErrNoZone):
		reason, advice = MissingZone, "; name its zone, as in --time-zone Europe/Berlin"
	case errors.Is(err, walltime.ErrAmbiguous):
		reason = AmbiguousTime
	case pixel.Absent(text):
		return at, refuse(BadTime, "time has no value")
	case errors.Is(err, walltime.ErrUnreadable):
		advice = ", or Unix seconds, milliseconds or microseconds"
	}
	return at, refuse(reason, "time is %.60q: %v%s", withoutTokens(text), err, advice)
}

var (
	decimal    = regexp.MustCompile(`^(\d+)(?:[.,](\d+))?$`)
	grouped    = regexp.MustCompile(`^(\d(?:[` + numberMarks + `]\d{3}){3,6})(?:[.,](\d+))?$`)
	scientific = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[eE]\+?0*(9|1[258])$`)
)

// secondsDigits is how many digits Unix seconds have from 2001 to 2286. So the
// length of a number gives its unit, and its first ten digits are the seconds.
const secondsDigits = 10

func parseUnix(text string) (at time.Time, isUnix bool, err error) {
	if len(text) < 5 || text[4] == '-' { // The usual date, which needs none of the patterns.
		return at, false, nil
	}
	whole, fraction := text, ""
	if !isDigits(text) {
		if m := scientific.FindStringSubmatch(text); m != nil {
			if digits := m[1] + m[2]; len(digits) >= secondsDigits {
				return unix(digits), true, nil
			}
			return at, true, refuse(RoundedNumber, "time is %s, a number whose last digits are lost: %s", text, unrounded)
		}
		if m := decimal.FindStringSubmatch(text); m != nil {
			whole, fraction = m[1], m[2]
		} else if m := grouped.FindStringSubmatch(text); m != nil {
			whole, fraction = fold(m[1]), m[2]
		}
	}
	switch len(whole) {
	case secondsDigits, secondsDigits + 3, secondsDigits + 6, secondsDigits + 9:
		if isDigits(whole) {
			return unix(whole + fraction), true, nil
		}
	}
	return at, false, nil
}

func unix(digits string) time.Time {
	// Ten digits fit, and so do nine.
	seconds, _ := strconv.ParseInt(digits[:secondsDigits], 10, 64)
	nanoseconds, _ := strconv.ParseInt((digits[secondsDigits:] + "000000000")[:9], 10, 64)
	return time.Unix(seconds, nanoseconds)
}
