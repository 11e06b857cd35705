package policy

import (
	"math"
	"time"
)

// Rule is a valid policy, ready to be applied. It is safe for concurrent use.
type Rule struct {
	policy   Policy
	buckets  buckets
	cooldown int64 // seconds
	// Only impressions in [opens, closes), in Unix milliseconds, are in any bucket.
	opens, closes int64
}

// Compile validates p and returns its rule.
func Compile(p Policy) (*Rule, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	zone, err := LoadZone(p.TimeZone)
	if err != nil {
		return nil, err
	}
	r := &Rule{
		policy:   p,
		buckets:  newBuckets(p.Window.Unit, zone),
		cooldown: int64(p.Suppress.Length() / time.Second),
		closes:   math.MaxInt64,
	}
	if p.Window.Unit == Campaign {
		r.opens, r.closes = p.StartsAt.UnixMilli(), p.EndsAt.UnixMilli()
	}
	return r, nil
}

// Policy returns the policy that the rule was compiled from.
func (r *Rule) Policy() Policy { return r.policy }

// WindowStart returns the time, in Unix milliseconds, of the earliest
// impression that is still in the window at the Unix second now. Without a
// maximum no impression is, and it returns math.MaxInt64.
func (r *Rule) WindowStart(now int64) int64 {
	switch {
	case r.policy.Max == 0:
		return math.MaxInt64
	case r.policy.Window.Unit == Campaign:
		return r.opens
	}
	return r.buckets.start(now, 1-r.policy.Window.Interval) * 1000
}

// InBucket reports whether an impression at the given Unix millisecond counts
// toward the maximum at all. Only a campaign has times that do not.
func (r *Rule) InBucket(at int64) bool { return r.opens <= at && at < r.closes }

// leavesWindow returns the Unix second at which the bucket that holds the
// given Unix millisecond leaves the window.
func (r *Rule) leavesWindow(at int64) int64 {
	if r.policy.Window.Unit == Campaign {
		return (r.closes + 999) / 1000
	}
	return r.buckets.start(at/1000, r.policy.Window.Interval)
}

// Tally works out how long one impression caps its identities on one label.
// It is the only statement of that rule in Capline.
type Tally struct {
	rule    *Rule
	missing int
	until   int64
}

// Tally starts on an impression at the given Unix millisecond.
func (r *Rule) Tally(at int64) Tally {
	t := Tally{rule: r, missing: r.policy.Max}
	if r.cooldown > 0 {
		t.until = at/1000 + r.cooldown
	}
	return t
}

// Count takes the time of one impression that has the label, shares an
// identity with the tallied one and is no later than it. Call it for each,
// newest first and the tallied one included, while the tally is Open.
func (t *Tally) Count(at int64) {
	if !t.rule.InBucket(at) {
		return
	}
	if t.missing--; t.missing == 0 {
		t.until = max(t.until, t.rule.leavesWindow(at))
	}
}

// Open reports whether older impressions can still change the result.
func (t *Tally) Open() bool { return t.missing > 0 }

// Until returns the Unix second at which the cap lifts, which may be past, or
// zero when there is no cap.
func (t *Tally) Until() int64 { return t.until }
