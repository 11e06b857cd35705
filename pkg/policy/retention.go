package policy

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"example.com/capline/internal/support/setting"
)

// Retention is how long impressions are remembered.
type Retention time.Duration

// DefaultRetention covers a calendar month, and five weeks.
const DefaultRetention = Retention(35 * day)

// UnmarshalText reads a retention that is written like a window: "35d", "12w", "48h".
func (r *Retention) UnmarshalText(text []byte) error {
	w, err := ParseWindow(string(text))
	if err != nil || w.Unit == Campaign {
		return fmt.Errorf("%q is not a retention: write up to ten years as a number and h, d, w or mo, as in 35d", text)
	}
	*r = Retention(w.Length())
	return nil
}

// String writes the retention as UnmarshalText reads it, in its largest whole unit up to days.
func (r Retention) String() string {
	for _, unit := range []Unit{Days, Hours, Minutes} {
		if length := units[unit].length; time.Duration(r)%length == 0 {
			return Window{int(time.Duration(r) / length), unit}.String()
		}
	}
	return strconv.Itoa(int(time.Duration(r)/time.Second)) + "s"
}

// Check returns a *FieldError when p is invalid, or needs more history than r keeps.
func (r Retention) Check(p Policy) error {
	if err := p.Validate(); err != nil {
		return err
	}
	switch {
	case p.Max > 0 && p.Window.Unit == Campaign:
		if err := r.covers("ends_at", "this campaign", p.EndsAt.Sub(p.StartsAt)); err != nil {
			return err
		}
	case p.Max > 0:
		what := fmt.Sprintf("a window of %d %s", p.Window.Interval, p.Window.Unit)
		if err := r.covers("window", what, p.Window.Length()); err != nil {
			return err
		}
	}
	return r.covers("suppress", fmt.Sprintf("a cooldown of %d %s", p.Suppress.Interval, p.Suppress.Unit), p.Suppress.Length())
}

func (r Retention) covers(field, what string, need time.Duration) error {
	if need <= time.Duration(r) {
		return nil
	}
	days := math.Ceil(need.Hours() / 24)
	return &FieldError{field, fmt.Errorf("%s needs %.0f days of history, but %s is %s", what, days, setting.Retention, r)}
}

// LooksBack returns how old an impression can be at most, and still bear on a cap of p that holds now.
func (p Policy) LooksBack(now time.Time) time.Duration {
	var window time.Duration
	switch {
	case p.Max > 0 && p.Window.Unit == Campaign && now.Before(p.EndsAt):
		window = now.Sub(p.StartsAt)
	case p.Max > 0 && p.Window.Unit != Campaign:
		// Local days are longer than their name by up to two hours when the clocks go back.
		if window = p.Window.Length(); window >= day {
			window += 2 * time.Hour
		}
	}
	return max(window, p.Suppress.Length())
}
