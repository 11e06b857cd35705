package policy

import (
	"errors"
	"fmt"
	"time"
)

// MaxImpressions is the highest maximum that a policy may set.
const MaxImpressions = 10_000

// Policy limits the impressions of one label. It has a maximum, a cooldown or both.
//
// Its tags are the one definition of its fields. Topic records, catalog files and
// flags follow them at run time, and `make docs` writes the schemas from them.
type Policy struct {
	Max      int       `json:"max_impression_count,omitempty" doc:"The most impressions in the window. A policy with only a cooldown leaves it out, or gives 0 and no window."`
	Window   Window    `json:"window,omitzero" doc:"The time in which the maximum holds, such as 1d, 7d, 120m, 2w, 1mo or campaign."`
	Suppress Window    `json:"suppress,omitzero" doc:"A cooldown after each impression, such as 30m, in seconds up to weeks."`
	TimeZone string    `json:"time_zone,omitempty" doc:"IANA zone in which days, weeks and months begin. Default: UTC."`
	StartsAt time.Time `json:"starts_at,omitzero" doc:"Start of a campaign window, such as 2027-03-01T00:00:00Z."`
	EndsAt   time.Time `json:"ends_at,omitzero" doc:"The first moment after a campaign window."`
	Per      Per       `json:"per,omitempty" doc:"individuals also counts the identities that have arrived together with a user's. Only Capline's identity-match does that. Default: each identity by itself."`
	Strict   bool      `json:"strict,omitempty" doc:"Offer no more packages than impressions are left. Only Capline's identity-match does that, and it costs delivery: 6% in a simulation, and 31% when all of a user's visits came within a minute."`
	Status   Status    `json:"active" doc:"False switches the policy off. Its impressions are still counted."`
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
		{"time_zone", p.checkZone}, {"starts_at", p.checkStart}, {"ends_at", p.checkEnd}, {"per", p.checkPer},
	} {
		if err := check.run(); err != nil {
			return &FieldError{check.field, err}
		}
	}
	return nil
}

// ValidateGivenMax is for a policy in which someone wrote a maximum, which a
// Policy cannot tell from none if it is 0. Whoever writes 0 for a window wants no
// impressions, and would get any number.
func (p Policy) ValidateGivenMax() error {
	if p.Max == 0 && p.Window != (Window{}) {
		return &FieldError{"max_impression_count", fmt.Errorf(
			"the maximum is from 1 to %d, not 0: leave it out for none, or pause the packages to stop delivery", MaxImpressions)}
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

func (p Policy) checkSuppress() error { return p.Suppress.ValidateExact("cooldown") }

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
