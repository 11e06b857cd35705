package policy

import "math"

// Unlimited is what is left where nothing limits the impressions.
const Unlimited = math.MaxInt

// Allowance works out how many more impressions a rule allows, from now until a little later.
type Allowance struct {
	rule *Rule
	// now is a Unix second, and since the start of its window in Unix milliseconds.
	now, since int64
	// limited says that the maximum applies.
	limited bool
	tally   Tally
	begun   bool
}

// Allowance starts on the impressions that may happen between two Unix seconds.
func (r *Rule) Allowance(now, until int64) Allowance {
	limited := r.policy.Max > 0 && now*1000 < r.closes && until*1000 >= r.opens
	return Allowance{rule: r, now: now, since: r.WindowStart(now), limited: limited, tally: r.Tally(0)}
}

// Since is the time, in Unix milliseconds, before which impressions make no difference.
func (a *Allowance) Since() int64 { return min(a.since, (a.now-a.rule.cooldown)*1000) }

// Count takes the time of one impression with the label. Call it for each, newest first.
func (a *Allowance) Count(at int64) {
	if !a.begun {
		a.begun, a.tally = true, a.rule.Tally(at)
	}
	if a.limited && at >= a.since && a.tally.Open() {
		a.tally.Count(at)
	}
}

// Left returns how many more are allowed, if some that were offered before are still to come.
func (a *Allowance) Left(toCome int) int {
	left := Unlimited
	if a.limited {
		left = a.tally.missing
	}
	if a.rule.cooldown > 0 {
		left = min(left, 1)
	}
	if a.begun && a.tally.Until() > a.now {
		return 0
	}
	if left == Unlimited {
		return left
	}
	return max(0, left-toCome)
}

// Until returns the Unix second at which more are allowed again. It has a meaning only while none is left.
func (a *Allowance) Until() int64 { return a.tally.Until() }
