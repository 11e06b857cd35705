package policy

import (
	"errors"
	"fmt"
	"time"
)

// MaxImpressions is the highest maximum that a policy may set.
const MaxImpressions = 10_000

// Policy limits the impressions of one label. It has a maximum, a cooldown or both.
type Policy struct {
	// Window is the time in which Max impressions are allowed.
	Window Window `json:"window,omitzero"`
	// Max is the most impressions in the window, or zero for no maximum.
	Max int `json:"max_impression_count,omitempty"`
	// Suppress is a cooldown after each impression, exact to the second.
	Suppress Window `json:"suppress,omitzero"`
	// TimeZone is the IANA zone in which days, weeks and months begin. Empty is UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// StartsAt and EndsAt bound a Campaign window, which holds its start but not its end.
	StartsAt time.Time `json:"starts_at,omitzero"`
	EndsAt   time.Time `json:"ends_at,omitzero"`
	Status   Status    `json:"active"`
}

// Equal reports whether two policies say the same.
func (p Policy) Equal(other Policy) bool {
	p.StartsAt, p.EndsAt = p.StartsAt.UTC(), p.EndsAt.UTC()
	other.StartsAt, other.EndsAt = other.StartsAt.UTC(), other.EndsAt.UTC()
	return p == other
}

// FieldError says what is wrong with one field of a policy or a package.
type FieldError struct {
	// Field is the field's name in JSON.
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Validate returns a *FieldError for the first thing that is wrong with p.
func (p Policy) Validate() error {
	for _, check := range []struct {
		field string
		run   func() error
	}{
		{"max_impression_count", p.checkMax}, {"window", p.checkWindow}, {"suppress", p.checkSuppress},
		{"time_zone", p.checkZone}, {"starts_at", p.checkStart}, {"ends_at", p.checkEnd},
	} {
		if err := check.run(); err != nil {
			return &FieldError{check.field, err}
		}
	}
	return nil
}

func (p Policy) checkMax() error {
	if p.Max == 0 && p.Suppress == (Window{}) {
		return fmt.Errorf("a policy needs a maximum from 1 to %d, a cooldown (suppress), or both", MaxImpressions)
	}
	if p.Max < 0 || p.Max > MaxImpressions {
		return fmt.Errorf("the maximum is from 1 to %d, not %d", MaxImpressions, p.Max)
	}
	return nil
}

func (p Policy) checkWindow() error {
	if p.Window != (Window{}) {
		return p.Window.validate()
	}
	if p.Max > 0 {
		return errors.New("a maximum needs a window")
	}
	return nil
}

func (p Policy) checkSuppress() error {
	if p.Suppress == (Window{}) {
		return nil
	}
	if p.Suppress.Unit == Months || p.Suppress.Unit == Campaign {
		return fmt.Errorf("a cooldown is in seconds, minutes, hours, days or weeks, not %s", p.Suppress.Unit)
	}
	return p.Suppress.validate()
}

func (p Policy) checkZone() error {
	_, err := LoadZone(p.TimeZone)
	return err
}

func (p Policy) checkStart() error { return p.checkCampaignEdge(p.StartsAt) }

func (p Policy) checkEnd() error {
	if err := p.checkCampaignEdge(p.EndsAt); err != nil {
		return err
	}
	if p.Window.Unit == Campaign && !p.EndsAt.After(p.StartsAt) {
		return errors.New("a campaign must end after it starts")
	}
	return nil
}

func (p Policy) checkCampaignEdge(edge time.Time) error {
	switch campaign := p.Window.Unit == Campaign; {
	case campaign && edge.IsZero():
		return errors.New("a campaign window needs starts_at and ends_at")
	case !campaign && !edge.IsZero():
		return errors.New("only a campaign window has a start and an end")
	}
	return nil
}
