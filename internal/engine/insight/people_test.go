package insight_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// strangersMeet invents impressions without a label that link the identities of random events, and so make chains.
func strangersMeet(seed uint64, events []event.Exposure, n int) (meetings []event.Exposure) {
	random := rand.New(rand.NewPCG(seed, 3))
	for len(meetings) < n {
		a, b := events[random.IntN(len(events))], events[random.IntN(len(events))]
		if len(a.Identities) > 0 && len(b.Identities) > 0 && a.Identities[0] != b.Identities[0] {
			meetings = append(meetings, event.Exposure{ID: fmt.Sprint("met-", len(meetings)), At: a.At, Package: stray, Identities: []identity.Key{a.Identities[0], b.Identities[0]}})
		}
	}
	return meetings
}

func carries(i *oracle.Impression, keys []identity.Key) bool {
	return slices.ContainsFunc(keys, func(key identity.Key) bool { return slices.Contains(i.Identities, key) })
}

// oneStep returns some identities and those that arrived with any of them before a time.
func oneStep(all []*oracle.Impression, before int64, keys ...identity.Key) []identity.Key {
	found := slices.Clone(keys)
	for _, i := range all {
		if i.At < before && carries(i, keys) {
			found = append(found, i.Identities...)
		}
	}
	slices.SortFunc(found, identity.Key.Compare)
	return slices.Compact(found)
}

// personOf names an impression's person by the best-linked identity within one step of its own best-linked one.
func personOf(all []*oracle.Impression, i *oracle.Impression) identity.Key {
	best := func(keys []identity.Key) identity.Key {
		return slices.MinFunc(keys, func(a, b identity.Key) int {
			return cmp.Or(len(oneStep(all, math.MaxInt64, b))-len(oneStep(all, math.MaxInt64, a)), a.Compare(b))
		})
	}
	return best(oneStep(all, math.MaxInt64, best(i.Identities)))
}

// refused asks the oracle whether some impressions had any of some identities capped on the campaign at a time,
// under the policy of that time. With together, it takes all that carry any of them as one identity's.
func (w *world) refused(earlier []*oracle.Impression, keys []identity.Key, together bool, at int64) bool {
	then := oracle.World{Changes: slices.DeleteFunc(slices.Clone(w.Changes), func(c catalog.Change) bool { return c.Label == campaign && c.At > at })}
	near := oneStep(earlier, math.MaxInt64, keys...)
	for _, i := range earlier {
		e := i.Exposure
		if together && carries(i, keys) {
			e.Identities = keys[:1]
		} else if together || !carries(i, near) {
			continue
		}
		then.Events = append(then.Events, e)
	}
	state := then.CapState(time.UnixMilli(at))
	// display has the campaign's label and no other, so its entries are that label's caps.
	return slices.ContainsFunc(keys, func(key identity.Key) bool { return state[oracle.Entry{Identity: key, Field: display.Field()}] > 0 })
}

// judge states slowly what one of the campaign's impressions adds to a report. all is oldest first.
func (w *world) judge(all []*oracle.Impression, i *oracle.Impression) api.Delivery {
	if len(i.Identities) == 0 {
		return api.Delivery{Impressions: 1, ContextOnly: 1}
	}
	before := func(at int64) []*oracle.Impression {
		return all[:slices.IndexFunc(all, func(other *oracle.Impression) bool { return other.At >= at })]
	}
	var p policy.Policy
	var changedAt int64
	wait := 5 * time.Minute
	for _, c := range w.Changes {
		if c.At <= i.At && c.Label == campaign {
			p, changedAt = c.Policy, max(changedAt, c.At)
		}
		if c.At <= i.At && c.Package.Ref == i.Package {
			wait, changedAt = max(5*time.Minute, c.Package.PlayWindow.Length()), max(changedAt, c.At)
		}
	}
	first := all[slices.IndexFunc(all, func(other *oracle.Impression) bool { return other == i || i.Nonce != "" && other.Nonce == i.Nonce })]
	asked := first.At - wait.Milliseconds()
	toldNo := w.refused(before(asked), i.Identities, false, i.At) ||
		p.Strict && w.refused(before(asked), i.Identities, true, i.At) ||
		p.Per == policy.Individuals && w.refused(before(asked), oneStep(all, asked, i.Identities...), true, i.At)

	one := map[bool]int64{true: 1}
	return api.Delivery{
		Impressions: 1,
		Over:        one[w.refused(before(i.At), i.Identities, false, i.At)],
		OverPeople:  one[w.refused(all[:slices.Index(all, i)], oneStep(all, math.MaxInt64, i.Identities...), true, i.At)],
		Late:        one[toldNo && changedAt <= asked],
	}
}

func forPeople(p policy.Policy) policy.Policy {
	p.Per = policy.Individuals
	return p
}

func strictly(p policy.Policy) policy.Policy {
	p.Strict = true
	return p
}

// showHourly adds one impression an hour, up to an hour ago, for each word. Its letters are the
// identities. A word in capitals is of audio, and the others are of display.
func (w *world) showHourly(words string) {
	shown := strings.Fields(words)
	for i, names := range shown {
		ref := display
		if names != strings.ToLower(names) {
			ref = audio
		}
		w.show(time.Duration(len(shown)-i)*time.Hour, ref, strings.Split(strings.ToLower(names), "")...)
	}
}

func (w *world) report() api.Report {
	return must.Get(w.reader(insight.Config{}).Report(w.t.Context(), w.snapshot, api.Scope{Label: campaign}, nil, quietly))
}

func TestPeopleWhoseIdentitiesMetOnAnotherLabelCountOnce(t *testing.T) {
	w := newWorld(t, putPackage(display, campaign), putPackage(audio, advertiser))
	for person := range 600 { // Several batches.
		a, b := fmt.Sprint(person, "a"), fmt.Sprint(person, "b")
		w.show(3*time.Hour, audio, a, b)
		w.show(2*time.Hour, display, a)
		w.show(time.Hour, display, b)
	}
	want := []api.Frequency{{From: 1, To: 1, Identities: 1200}, {From: 2, To: 2, People: 600}}
	if r := w.report(); r.PeopleReached != 600 || r.Reached != 1200 || !slices.Equal(r.Frequency, want) {
		t.Errorf("%d people and %d identities: %+v", r.PeopleReached, r.Reached, r.Frequency)
	}
}

func TestAReportFollowsLinksForOneStep(t *testing.T) {
	for name, c := range map[string]struct {
		policy                         policy.Policy
		shown                          string
		people, over, overPeople, late int64
	}{
		"apart, as a plain policy allows":  {limit(5, "1d"), "ab a a a a b b b b", 1, 0, 4, 0},
		"apart, against a policy's answer": {forPeople(limit(5, "1d")), "ab a a a a b b b b", 1, 0, 4, 4},
		"linked only afterwards":           {forPeople(limit(2, "1d")), "a a b b AB", 1, 0, 2, 0},
		"together under a plain policy":    {limit(2, "1d"), "a b ab", 1, 0, 1, 0},
		"together under a strict one":      {strictly(limit(2, "1d")), "a b ab", 1, 0, 1, 1},
		"one id on three devices":          {limit(9, "1d"), "AM BM CM a b c", 1, 0, 0, 0},
		"the ends of a chain":              {forPeople(limit(1, "1d")), "AB BC CD a d", 2, 0, 0, 0},
	} {
		w := newWorld(t, putPolicy(campaign, c.policy), putPackage(display, campaign), putPackage(audio, advertiser))
		w.showHourly(c.shown)
		if r := w.report(); r.PeopleReached != c.people || r.Over != c.over || r.OverPeople != c.overPeople || r.Late != c.late {
			t.Errorf("%s: %d people, and %+v", name, r.PeopleReached, r.Delivery)
		}
	}
}

func TestASellerIsLateOnlyIfItCannotHaveBeenToldYes(t *testing.T) {
	for name, c := range map[string]struct {
		playWindow string
		// Another seller fills the cap. The token's impressions come so many minutes after that.
		played []int
		late   int64
	}{
		"within a serve window":          {"", []int{4}, 0},
		"after a serve window":           {"", []int{6}, 1},
		"a token that was played sooner": {"", []int{4, 8}, 0},
		"within a play window":           {"2h", []int{110, 200}, 0},
		"after a play window":            {"2h", []int{130, 200}, 2},
	} {
		pkg := putPackage(audio, campaign)
		if c.playWindow != "" {
			pkg.Package.PlayWindow = must.Get(policy.ParseWindow(c.playWindow))
		}
		w := newWorld(t, putPolicy(campaign, limit(1, "1d")), putPackage(display, campaign), pkg)
		w.show(5*time.Hour, display, "a")
		for _, minutes := range c.played {
			at := noon.Add(time.Duration(minutes)*time.Minute - 5*time.Hour).UnixMilli()
			w.add(event.Exposure{ID: fmt.Sprint(minutes), At: at, Package: audio, Identities: []identity.Key{keyOf("a")}, Nonce: "12345678"})
		}
		if r := w.report(); r.Over != int64(len(c.played)) || r.Late != c.late {
			t.Errorf("%s: %+v", name, r.Delivery)
		}
	}
}
