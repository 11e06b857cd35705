// Package oracle states the rule slowly and obviously, for tests to hold the
// product against. It uses the product's data types and none of its logic.
package oracle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

const replayWindow = 300_000 // milliseconds

// placeholders count as never sent.
var placeholders = identity.PlaceholderKeys()

// World is everything that Capline has been told.
type World struct {
	// Changes is in order, each with its time.
	Changes []catalog.Change
	// Events is in any order, with repeats.
	Events []event.Exposure
}

// Entry is one field of one identity's cap state.
type Entry struct {
	Identity identity.Key
	Field    catalog.Field
}

// State gives each entry's expiry in Unix seconds.
type State map[Entry]int64

// Impression is an event that counts, with the labels of its time and without placeholders and erased or blocked identities.
type Impression struct {
	event.Exposure
	Labels []policy.Label
}

// effective returns the changes, each dated when it took effect.
func (w World) effective() []catalog.Change {
	changes := slices.Clone(w.Changes)
	for i := 1; i < len(changes); i++ {
		changes[i].At = max(changes[i].At, changes[i-1].At)
	}
	return changes
}

// report is what events share when they report one impression.
type report struct {
	id    string
	pkg   catalog.Ref
	nonce event.Nonce
}

// Impressions keeps the earliest event of each impression, unless its token was reused.
func (w World) Impressions() (all []*Impression) {
	events := slices.SortedStableFunc(slices.Values(w.Events), func(a, b event.Exposure) int { return cmp.Compare(a.At, b.At) })
	opened, seen := map[event.Nonce]int64{}, map[report]bool{}
	for _, e := range slices.Backward(events) {
		if e.Nonce != "" {
			// The same without a nonce adds nothing.
			opened[e.Nonce], seen[report{e.ID, e.Package, ""}] = e.At, true
		}
	}
	changes := w.effective()
	for _, e := range events {
		if seen[report{e.ID, e.Package, e.Nonce}] {
			continue
		}
		seen[report{e.ID, e.Package, e.Nonce}] = true
		then, window := packageAt(changes, e), int64(replayWindow)
		if then.PlayWindow.Interval > 0 {
			window = 1000 * int64(then.PlayWindow.Interval) * seconds[then.PlayWindow.Unit]
		}
		if e.Nonce == "" || e.At <= opened[e.Nonce]+window {
			e.Identities = slices.DeleteFunc(slices.Clone(e.Identities), func(key identity.Key) bool { return slices.Contains(placeholders, key) || removed(changes, key, e.At) })
			all = append(all, &Impression{e, then.Labels})
		}
	}
	return all
}

// packageAt returns an event's package as it was at the event's time, or else as it was first registered.
func packageAt(changes []catalog.Change, e event.Exposure) (then catalog.Package) {
	for _, c := range changes {
		if c.Kind == catalog.PutPackage && c.Package.Ref == e.Package && (then.ID == "" || c.At <= e.At) {
			then = c.Package
		}
	}
	return then
}

// removed reports whether an identity is blocked, or was erased or still blocked at or after a time.
func removed(changes []catalog.Change, key identity.Key, at int64) bool {
	blocked := false
	for _, c := range changes {
		if !slices.Contains(c.Identities, key) {
			continue
		}
		if c.Kind == catalog.Erase && at <= max(c.At, c.UpTo) || c.Kind == catalog.Unblock && blocked && at <= c.At {
			return true
		}
		blocked = c.Kind == catalog.Block || blocked && c.Kind != catalog.Unblock
	}
	return blocked
}

// CapState returns the entries that expire after now.
func (w World) CapState(now time.Time) State {
	policies, packages := map[policy.Label]policy.Policy{}, map[catalog.Ref]catalog.Package{}
	for _, c := range w.Changes {
		switch c.Kind {
		case catalog.PutPolicy:
			policies[c.Label] = c.Policy
		case catalog.DeletePolicy:
			delete(policies, c.Label)
		case catalog.PutPackage:
			packages[c.Package.Ref] = c.Package
		case catalog.DeletePackage:
			delete(packages, c.Package.Ref)
		case catalog.Erase, catalog.Block, catalog.Unblock, catalog.Repair:
		}
	}
	impressions, seenBy := w.Impressions(), map[identity.Key][]*Impression{}
	for _, i := range impressions {
		for _, key := range i.Identities {
			seenBy[key] = append(seenBy[key], i)
		}
	}

	state := State{}
	for _, i := range impressions {
		for _, label := range i.Labels {
			until := cappedUntil(policies[label], i.At, timesUpTo(i, label, seenBy))
			if until <= now.Unix() {
				continue
			}
			for _, p := range packages {
				if !slices.Contains(p.Labels, label) {
					continue
				}
				for _, key := range i.Identities {
					entry := Entry{key, catalog.Field(string(p.Seller) + ":" + string(p.ID))}
					state[entry] = max(state[entry], until)
				}
			}
		}
	}
	return state
}

// timesUpTo lists, oldest first, the times of the impressions that count with i.
func timesUpTo(i *Impression, label policy.Label, seenBy map[identity.Key][]*Impression) (times []int64) {
	counted := map[*Impression]bool{}
	for _, key := range i.Identities {
		for _, other := range seenBy[key] {
			if !counted[other] && other.At <= i.At && slices.Contains(other.Labels, label) {
				counted[other] = true
				times = append(times, other.At)
			}
		}
	}
	slices.Sort(times)
	return times
}

var seconds = map[policy.Unit]int64{policy.Seconds: 1, policy.Minutes: 60, policy.Hours: 3600, policy.Days: 86400, policy.Weeks: 604800}

func cappedUntil(p policy.Policy, at int64, times []int64) (until int64) {
	if p.Status != policy.Active {
		return 0
	}
	if p.Suppress.Interval > 0 {
		until = at/1000 + int64(p.Suppress.Interval)*seconds[p.Suppress.Unit]
	}
	if p.Window.Unit == policy.Campaign {
		times = slices.DeleteFunc(times, func(t int64) bool { return t < p.StartsAt.UnixMilli() || t >= p.EndsAt.UnixMilli() })
	}
	if p.Max == 0 || len(times) < p.Max {
		return until
	}
	return max(until, leavesWindow(p, times[len(times)-p.Max]/1000))
}

// leavesWindow steps forward from a Unix second until it has crossed as many
// bucket boundaries as the window has buckets.
func leavesWindow(p policy.Policy, t int64) int64 {
	switch p.Window.Unit {
	case policy.Campaign:
		return p.EndsAt.Add(time.Second - time.Millisecond).Unix()
	case policy.Seconds, policy.Minutes, policy.Hours:
		size := seconds[p.Window.Unit]
		return t - t%size + int64(p.Window.Interval)*size
	case policy.Days, policy.Weeks, policy.Months:
	}
	zone, err := policy.LoadZone(p.TimeZone)
	if err != nil {
		panic(err)
	}
	bucket := func(t int64) [3]int {
		local := time.Unix(t, 0).In(zone)
		year, month, day := local.Date()
		isoYear, week := local.ISOWeek()
		if p.Window.Unit == policy.Weeks {
			return [3]int{isoYear, week}
		}
		if p.Window.Unit == policy.Months {
			day = 0
		}
		return [3]int{year, int(month), day}
	}
	t -= t % 900 // Every zone's days begin on a quarter of an hour.
	for range p.Window.Interval {
		from := bucket(t)
		for _, step := range []int64{6 * 3600, 900} {
			for bucket(t+step) == from {
				t += step
			}
		}
		t += 900
	}
	return t
}

// Stored reads all of cap state.
func Stored(ctx context.Context, caps *capstate.State) (State, error) {
	var keys []identity.Key
	if err := caps.Scan(ctx, func(found []identity.Key) { keys = append(keys, found...) }); err != nil {
		return nil, err
	}
	entries, err := caps.Entries(ctx, keys)
	state := State{}
	for i := range entries {
		for _, e := range entries[i] {
			state[Entry{keys[i], e.Field}] = e.ExpireAt
		}
	}
	return state, err
}

// Compare returns an error if got departs from s in any entry that lasts beyond a time.
func (s State) Compare(got State, beyond time.Time) error {
	wrong := map[Entry]bool{}
	var example Entry
	for _, state := range []State{s, got} {
		for entry, at := range state {
			if s[entry] != got[entry] && at > beyond.Unix() {
				wrong[entry], example = true, entry
			}
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	return fmt.Errorf("%d entries are wrong, where the rule gives %d: %s on %s expires at %d, and should at %d",
		len(wrong), len(s), example.Identity, example.Field, got[example], s[example])
}

// String lists the changes and events, a line each, for a test that has failed.
func (w World) String() string {
	var text strings.Builder
	for _, c := range w.Changes {
		fmt.Fprintf(&text, "%d %s %s %v %v %v\n", c.At, c.Kind, c.Label, c.Policy, c.Package, c.Identities)
	}
	for _, e := range w.Events {
		fmt.Fprintf(&text, "%d %s %v %v %s\n", e.At, e.ID, e.Package, e.Identities, e.Nonce)
	}
	return text.String()
}
