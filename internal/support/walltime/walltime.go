// Package walltime reads a date and time, year first, however people,
// databases and spreadsheets spell it. It never guesses.
package walltime

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// The errors that callers tell apart. No error repeats the text.
var (
	ErrUnreadable = errors.New("write the date and time year first, as in 2027-01-31T09:30:00+01:00")
	ErrDateAlone  = errors.New("it has no time of day")
	ErrNoZone     = errors.New("it has no offset")
	// ErrAmbiguous is wrapped, with the cause, for a time that is no instant in its zone, or two.
	ErrAmbiguous = errors.New("check the zone, or give the offset")
)

// maxLength is twice the longest real spelling, which has nanoseconds, an offset and a zone's name.
const maxLength = 160

// Parse reads a date and time. local, which may be nil, is the zone of one that has no offset and names no zone.
func Parse(text string, local *time.Location) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if len(text) > maxLength {
		return time.Time{}, ErrUnreadable
	}
	// This makes plain spaces and digits of the narrow and wide ones that locales use.
	text = strings.TrimSpace(strings.ReplaceAll(norm.NFKC.String(text), "−", "-"))
	switch wall, suffix, ok := parseWall(text); {
	case ok:
		return place(wall, suffix, local)
	case dateAlone.MatchString(text):
		return time.Time{}, ErrDateAlone
	case dayNumber.MatchString(text):
		return time.Time{}, errors.New("it looks like a spreadsheet's day number; format the column as yyyy-mm-dd hh:mm:ss")
	case yearLast.MatchString(text):
		return time.Time{}, errors.New("a date must start with its year, since day and month could be either way round")
	}
	return time.Time{}, ErrUnreadable
}

// number reads digits that a pattern has matched. None make zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

const (
	datePattern = `(\d{4})(?:(\d\d)(\d\d)|[-/. 年] ?(\d\d?|[A-Za-z]{3,9})[-/. 月] ?(\d\d?)[.日]?)`
	// The parts of a clock have a mark between them, or two digits each.
	clockPattern = `(?:(\d\d?)[-:.h時](\d\d)(?:[-:.分](\d\d)(?:[.,:](\d+))?秒?|分)?|(\d\d)(\d\d)(?:(\d\d)(?:[.,]?(\d+))?)?)`
)

var (
	dateAlone = regexp.MustCompile(`^` + datePattern + `$`)
	yearLast  = regexp.MustCompile(`^\d{1,2}[-/. ]+\w+[-/. ]+\d{2,4}\b`)
	dayNumber = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	// A mark must part a date with marks from its clock, or 2027-1-112:00 could be read two ways.
	dateAndTime = regexp.MustCompile(`^` + datePattern + `(\s*[Tt_,@-]\s*|\s+at\s+|\s*)` + clockPattern + `\s*(?i:([ap])\.? ?m\b\.?)?\s*(.*)$`)
)

// parseWall reads what a clock on the wall showed, as if it were UTC, and returns the text that follows it.
func parseWall(text string) (wall time.Time, rest string, ok bool) {
	m := dateAndTime.FindStringSubmatch(text)
	if m == nil || m[6] == "" && m[5] != "" && !strings.Contains(text, "日") {
		return wall, "", false
	}
	// Of each pair of alternatives, one is empty.
	year, month, day := number(m[1]), parseMonth(m[2]+m[4]), number(m[3]+m[5])
	hour, minute, second := number(m[7]+m[11]), number(m[8]+m[12]), number(m[9]+m[13])
	nanos, half, rest := number((m[10] + m[14] + "000000000")[:9]), strings.ToLower(m[15]), m[16]

	// In 12:00-05:00 the -05 is the offset and not the seconds.
	if seconds := m[7] + ":" + m[8] + "-" + m[9]; m[9] != "" && strings.Contains(text, seconds) {
		_, after, _ := strings.Cut(text, seconds)
		second, nanos, half, rest = 0, 0, "", "-"+m[9]+after
	}
	switch {
	case half == "a" && hour <= 12:
		hour %= 12
	case half == "p" && hour >= 1 && hour < 12:
		hour += 12
	case half == "a", half == "p" && hour == 0:
		return wall, "", false
	}
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	endOfDay := hour == 24 && minute+second+nanos == 0
	const leapSecond = 60
	ok = date.Month() == month && date.Day() == day && (hour < 24 || endOfDay) && minute < 60 && (second < 60 || second == leapSecond && minute == 59)
	return time.Date(year, month, day, hour, minute, second, nanos, time.UTC), rest, ok
}

// parseMonth gives zero for what is no month.
func parseMonth(text string) time.Month {
	if n, err := strconv.Atoi(text); err == nil {
		return time.Month(n)
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(text)) {
			return month
		}
	}
	return 0
}
