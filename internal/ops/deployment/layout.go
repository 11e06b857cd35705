package deployment

import (
	"fmt"

	"example.com/capline/pkg/capstate"
)

// A deployment goes from one layout of cap state to the other by way of capstate.Both. Each of the
// two steps is recorded once every program is given it, and is Switching until its work is done.

// Next returns the recorded settings that follow r when every program has some others.
func (r Recorded) Next(given Settings) Recorded {
	return Recorded{Settings: given, Serial: r.Serial + 1, Switching: given.Layout != r.Layout, Before: r.Layout}
}

// Switched returns r once the work of its switch is done.
func (r Recorded) Switched() Recorded { return r.Next(r.Settings) }

// Admit refuses a program whose layout is not complete in the store.
func (r Recorded) Admit(layout capstate.Layout) error {
	switch {
	case layout == capstate.Both || layout == r.Layout:
		return nil
	case r.Layout != capstate.Both:
		return fmt.Errorf("%w: the deployment keeps cap state by %s, and this program has CAPLINE_CAP_LAYOUT=%s: set it to %[2]s, or to switch, give every program CAPLINE_CAP_LAYOUT=both first",
			ErrRefused, r.Layout, layout)
	case r.Switching && layout != r.Before:
		return fmt.Errorf("%w: cap state by %s is still being filled: keep CAPLINE_CAP_LAYOUT=both until `capline doctor` says that it is done", ErrRefused, layout)
	}
	return nil
}

// Layout returns the one that this program must write and compare. A program that is given
// capstate.Both acts on that at once, so all do by the time that it is recorded.
func (d *Deployment) Layout() capstate.Layout {
	if d.given.Layout == capstate.Both {
		return capstate.Both
	}
	return d.Settings().Layout
}

// Or returns the recorded settings. Where there are none it returns the given ones, but with
// the layout of release 0.1.0 if offsets were committed: later programs make a record first.
func (c Commits) Or(given Settings) Recorded {
	if c.Recorded.Serial > 0 {
		return c.Recorded
	}
	for _, offsets := range c.Offsets {
		if len(offsets) > 0 {
			given.Layout = capstate.Packages
		}
	}
	return Recorded{Settings: given}
}

// AllowSwitch reports whether given changes only the layout, and no instance is known to have other
// settings. Unlike AllHave, it does not wait for a program that has never had a record to commit.
func (c Commits) AllowSwitch(from, given Settings) bool {
	for _, all := range c.Given {
		for one := range all {
			if one != given {
				return false
			}
		}
	}
	from.Layout = given.Layout
	return from == given
}
