package api

import (
	"fmt"
	"time"
)

// Date is a day of the calendar, as the number of days since 1970-01-01. As text it is "2027-03-01".
type Date int32

const daySeconds = 24 * 60 * 60

// String writes the date year first.
func (d Date) String() string { return time.Unix(int64(d)*daySeconds, 0).UTC().Format(time.DateOnly) }

// MarshalText implements encoding.TextMarshaler.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Date) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	if err != nil {
		return fmt.Errorf("%q is not a date: write it year first, as in 2027-03-01", text)
	}
	*d = Date(t.Unix() / daySeconds)
	return nil
}
