package policy

import "time"

// buckets cuts time into a window's units.
type buckets struct {
	unit Unit
	zone *time.Location
	// size is the bucket's length in seconds, or zero where the calendar decides.
	size int64
}

func newBuckets(unit Unit, zone *time.Location) buckets {
	b := buckets{unit: unit, zone: zone}
	if length := units[unit].length; length < day || unit == Days && zone == time.UTC {
		b.size = int64(length / time.Second)
	}
	return b
}

// start returns the first second of the bucket that lies n after the one
// holding the Unix second t.
func (b buckets) start(t int64, n int) int64 {
	if b.size > 0 {
		return (t/b.size + int64(n)) * b.size
	}
	local := time.Unix(t, 0).In(b.zone)
	year, month, date := local.Date()
	switch b.unit {
	case Weeks:
		sinceMonday := (int(local.Weekday()) + 6) % 7
		date += 7*n - sinceMonday
	case Months:
		month, date = month+time.Month(n), 1
	default:
		date += n
	}
	return firstSecond(year, month, date, b.zone)
}

// firstSecond finds where a local day begins. time.Date alone is not enough:
// where clocks change at midnight, as in Havana or Santiago, 00:00 is skipped
// or comes twice, and time.Date may pick either side.
func firstSecond(year int, month time.Month, date int, zone *time.Location) int64 {
	midnight := time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Unix()
	// No zone is a day ahead of UTC, so this instant is before the day begins.
	t := time.Unix(midnight, 0).Add(-day).In(zone)
	for {
		_, offset := t.Zone()
		first := max(midnight-int64(offset), t.Unix())
		_, end := t.ZoneBounds()
		if !end.After(t) || first < end.Unix() {
			return first
		}
		t = end
	}
}
