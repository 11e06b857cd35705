package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/capline/internal/support/setting"
)

// Unit is the size of a window's buckets.
type Unit string

// The units. Weeks start on Monday, months are the calendar's, and a campaign
// is one bucket from a policy's StartsAt to its EndsAt.
const (
	Seconds  Unit = "seconds"
	Minutes  Unit = "minutes"
	Hours    Unit = "hours"
	Days     Unit = "days"
	Weeks    Unit = "weeks"
	Months   Unit = "months"
	Campaign Unit = "campaign"
)

const day = 24 * time.Hour

type unitInfo struct {
	// length is nominal for days and weeks, and zero for months.
	length time.Duration
	// spellings are what people type; Window.String writes the first.
	spellings []string
}

var units = map[Unit]unitInfo{
	Seconds: {time.Second, []string{"s", "sec", "second"}},
	Minutes: {time.Minute, []string{"m", "min", "minute"}},
	Hours:   {time.Hour, []string{"h", "hr", "hour"}},
	Days:    {day, []string{"d", "day"}},
	Weeks:   {7 * day, []string{"w", "wk", "week"}},
	Months:  {0, []string{"mo", "month"}},
}

// Window is Interval buckets of one Unit, the current bucket included. The
// zero Window is absent.
type Window struct {
	Interval int  `json:"interval"`
	Unit     Unit `json:"unit"`
}

var windowPattern = regexp.MustCompile(`^(\d{1,9})\s*([a-zA-Z]+)$`)

// ParseWindow reads a window as people type it: "7d", "120m", "1mo",
// "2 weeks" or "campaign".
func ParseWindow(text string) (Window, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, string(Campaign)) {
		return Window{1, Campaign}, nil
	}
	if match := windowPattern.FindStringSubmatch(text); match != nil {
		if match[2] == "M" {
			return Window{}, fmt.Errorf("%q could be minutes or months: write %sm or %smo", text, match[1], match[1])
		}
		interval, _ := strconv.Atoi(match[1]) // Nine digits always fit.
		typed := strings.ToLower(match[2])
		for unit, info := range units {
			singular := strings.TrimSuffix(typed, "s")
			// "ms" is not several minutes.
			if slices.Contains(info.spellings, typed) || slices.Contains(info.spellings[1:], singular) {
				w := Window{interval, unit}
				return w, w.validate()
			}
		}
	}
	return Window{}, fmt.Errorf("%q is not a window: write a number and s, m, h, d, w or mo, as in 7d, or the word campaign", text)
}

// String writes the window as ParseWindow reads it.
func (w Window) String() string {
	if info, ok := units[w.Unit]; ok {
		return strconv.Itoa(w.Interval) + info.spellings[0]
	}
	return string(w.Unit)
}

// maxLength bounds windows and cooldowns, far above any retention, so that
// arithmetic on them cannot overflow.
const maxLength = 10 * 366 * day

func (w Window) validate() error {
	info, counted := units[w.Unit]
	switch {
	case w.Unit == Campaign && w.Interval != 1:
		return fmt.Errorf("the interval of a campaign window is 1, not %d", w.Interval)
	case w.Unit == Campaign:
		return nil
	case !counted:
		return fmt.Errorf("the unit is seconds, minutes, hours, days, weeks, months or campaign, not %q", string(w.Unit))
	case w.Interval < 1:
		return fmt.Errorf("the interval is at least 1, not %d", w.Interval)
	case w.Unit == Months && w.Interval > 120, w.Unit != Months && w.Interval > int(maxLength/info.length):
		return fmt.Errorf("%d %s is more than ten years, and more than %s can be", w.Interval, w.Unit, setting.Retention)
	}
	return nil
}

// ValidateExact checks a window that is absent, or stands for an exact length of time. what names it in the error.
func (w Window) ValidateExact(what string) error {
	if w == (Window{}) {
		return nil
	}
	if w.Unit == Months || w.Unit == Campaign {
		return fmt.Errorf("a %s is in seconds, minutes, hours, days or weeks, not %s", what, w.Unit)
	}
	return w.validate()
}

// Length is the most time that a valid window of any unit but Campaign can
// span, clock changes aside.
func (w Window) Length() time.Duration {
	if w.Unit != Months {
		return time.Duration(w.Interval) * units[w.Unit].length
	}
	var longest time.Duration
	for month := range 48 { // Four years hold every run of month lengths.
		start := time.Date(2000, time.Month(1+month), 1, 0, 0, 0, 0, time.UTC)
		longest = max(longest, start.AddDate(0, w.Interval, 0).Sub(start))
	}
	return longest
}
