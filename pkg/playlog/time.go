package playlog

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"example.com/capline/pkg/pixel"
)

// maxTimeLength is twice the longest real spelling, which has nanoseconds, an offset and a zone's name.
const maxTimeLength = 160

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// startsLikeTime reports whether text starts with a year or a Unix time.
func startsLikeTime(text string) bool { return len(text) >= 4 && isDigits(text[:4]) }

// parseTime reads a date and time, year first, or a Unix time. It never
// guesses: the error is an *event.Rejection that says what is unclear.
func (z *zones) parseTime(text string) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if len(text) > maxTimeLength {
		return time.Time{}, notATime(text)
	}
	// This makes plain spaces and digits of the narrow and wide ones that locales use.
	text = strings.ReplaceAll(norm.NFKC.String(text), "−", "-")
	if at, isUnix, err := parseUnix(text); isUnix {
		return at, err
	}
	wall, zone, ok := parseWall(text)
	if !ok {
		return time.Time{}, notATime(text)
	}
	return z.place(wall, zone)
}

var (
	yearLast  = regexp.MustCompile(`^\d{1,2}[-/. ]+\w+[-/. ]+\d{2,4}\b`)
	dayNumber = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	dateAlone = regexp.MustCompile(`^` + datePattern + `$`)
)

func notATime(text string) error {
	cause := "write the date and time year first, as in 2027-01-31T09:30:00+01:00, or Unix seconds, milliseconds or microseconds"
	switch {
	case pixel.Absent(text):
		cause = "it has no value"
	case dayNumber.MatchString(text):
		cause = "it looks like a spreadsheet's day number; format the column as yyyy-mm-dd hh:mm:ss"
	case dateAlone.MatchString(text):
		cause = "it has no time of day"
	case yearLast.MatchString(text):
		cause = "a date must start with its year, since day and month could be either way round"
	}
	return refuse(BadTime, "time is %.50q: %s", withoutTokens(text), cause)
}

var (
	decimal    = regexp.MustCompile(`^(\d+)(?:[.,](\d+))?$`)
	grouped    = regexp.MustCompile(`^(\d(?:[,. '’]\d{3}){3,6})(?:[.,](\d+))?$`)
	scientific = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[eE]\+?0*(9|1[258])$`)
)

// secondsDigits is how many digits Unix seconds have from 2001 to 2286. So the
// length of a number gives its unit, and its first ten digits are the seconds.
const secondsDigits = 10

func parseUnix(text string) (at time.Time, isUnix bool, err error) {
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
	seconds, _ := strconv.ParseInt(digits[:secondsDigits], 10, 64) // Ten digits fit.
	return time.Unix(seconds, int64(nanoseconds(digits[secondsDigits:])))
}

// number reads digits that a pattern has matched. None make zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }

const (
	datePattern = `(\d{4})(?:(\d\d)(\d\d)|[-/. 年] ?(\d\d?|[A-Za-z]{3,9})[-/. 月] ?(\d\d?)[.日]?)`
	// The parts of a clock have a mark between them, or two digits each.
	clockPattern = `(?:(\d\d?)[-:.h時](\d\d)(?:[-:.分](\d\d)(?:[.,:](\d+))?秒?|分)?|(\d\d)(\d\d)(?:(\d\d)(?:[.,]?(\d+))?)?)`
)

var (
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
	nanos, half, rest := nanoseconds(m[10]+m[14]), strings.ToLower(m[15]), m[16]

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
	if isDigits(text) {
		return time.Month(number(text))
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(text)) {
			return month
		}
	}
	return 0
}
