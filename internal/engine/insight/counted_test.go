package insight_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/engine/offer"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// answer returns how many of display and video identity-match offers under a catalog, while nothing is held.
func (w *world) answer(snapshot *catalog.Snapshot, state oracle.State, keys ...identity.Key) int {
	if slices.ContainsFunc(keys, func(key identity.Key) bool { return state[oracle.Entry{Identity: key, Field: display.Field()}] > 0 }) {
		return 0
	}
	offerer := offer.New(offer.Config{}, w.logs, store.NewMemory(w.logs.Now))
	return len(must.Get(offerer.Offer(w.t.Context(), snapshot, offer.Request{Identities: keys, Packages: []catalog.Ref{display, video}, Nonce: "12345678"})))
}

func linkedWorld(t *testing.T, seed uint64, p policy.Policy, users int) *world {
	w := newWorld(t, putPolicy(campaign, p), putPackage(display, campaign), putPackage(video, campaign))
	w.add(traffic(seed, noon, 3*day, users, 8, display, video, stray)...)
	w.add(strangersMeet(seed, w.Events, users/2)...)
	return w
}

func TestAnInspectionAgreesWithIdentityMatch(t *testing.T) {
	cooling := limit(4, "3d")
	cooling.Suppress = must.Get(policy.ParseWindow("8h"))
	for seed, p := range []policy.Policy{forPeople(limit(4, "3d")), strictly(limit(4, "3d")), strictly(forPeople(limit(4, "3d"))), forPeople(cooling), strictly(cooling)} {
		w := linkedWorld(t, uint64(seed), p, 60)
		state, answers := w.CapState(noon), map[int]bool{}
		for n := range 120 {
			names := []string{fmt.Sprint(seed, "-", n/2, "-0"), fmt.Sprint(seed, "-", n/2, "-", n%2)}
			got := w.answer(w.snapshot, state, keyOf("stranger")) // A label that the user has not seen is not listed.
			for _, s := range w.inspect(names...).Labels {
				if s.State != api.Free {
					got = 0
				} else if p.Strict {
					got = min(2, *s.Left)
				}
			}
			want := w.answer(w.snapshot, state, keyOf(names[0]), keyOf(names[1]))
			if answers[want] = true; got != want {
				t.Errorf("%s: inspecting %s gives %d packages, and asking %d", p.Describe(), names, got, want)
			}
		}
		if len(answers) < 2 {
			t.Errorf("%s: all answers are alike", p.Describe())
		}
	}
}

func TestAnInspectionKnowsThePerson(t *testing.T) {
	both := limit(5, "1d")
	both.Suppress = must.Get(policy.ParseWindow("1m"))
	for name, c := range map[string]struct {
		policy        policy.Policy
		shown, asked  string
		state         api.State
		count, linked int
		says, never   string
	}{
		"the next one may cap":     {limit(5, "1d"), "ab b b b", "a", api.Free, 1, 0, "4 impressions, and the next one that carries them together will cap this user", "4 more"},
		"sooner with a link":       {limit(5, "1d"), "ab b", "a", api.Free, 1, 0, "2 impressions, and 3 more will reach it", "4 more"},
		"the next one cools":       {both, "a", "a", api.Free, 1, 0, "The next impression starts a cooldown", "4 more"},
		"counted as one":           {forPeople(limit(5, "1d")), "ab b b b", "a", api.Free, 4, 3, "1 more will reach it", "4 more"},
		"withheld as one":          {forPeople(limit(3, "1d")), "ab a b", "a", api.Capped, 3, 1, "Only Capline's identity-match", "only for requests"},
		"linked on another label":  {forPeople(limit(2, "1d")), "AB b b", "a", api.Capped, 2, 2, "2 impressions of #2", "more will"},
		"never a chain":            {forPeople(limit(2, "1d")), "AB BC c c a", "a", api.Free, 1, 0, "1 more will reach it", "#3"},
		"together when strict":     {strictly(limit(3, "1d")), "a b a", "ab", api.Capped, 3, 0, "until 2026-11-04 00:00:00 UTC", "not capped"},
		"fewer offers when strict": {strictly(limit(3, "1d")), "a", "a", api.Free, 1, 0, "at most 2 of", "Capped"},
	} {
		w := newWorld(t, putPolicy(campaign, c.policy), putPackage(display, campaign), putPackage(audio))
		w.showHourly(c.shown)
		w.writeCaps()
		s := w.inspect(strings.Split(c.asked, "")...).Labels[0]
		if s.State != c.state || s.Count != c.count || s.Linked != c.linked || !s.StoredAgrees || !strings.Contains(s.Explanation, c.says) || strings.Contains(s.Explanation, c.never) {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestAPreviewSaysHowAnswersChangeUnderPerAndStrict(t *testing.T) {
	plain := limit(4, "3d")
	var seen [4]int64
	for _, c := range [][2]policy.Policy{
		{plain, forPeople(plain)}, {forPeople(plain), plain}, {plain, strictly(plain)}, {strictly(plain), plain},
		{forPeople(plain), forPeople(limit(2, "3d"))}, {strictly(forPeople(plain)), strictly(forPeople(limit(6, "3d")))},
	} {
		w := linkedWorld(t, 1, c[0], 400) // Several batches.
		change, before := putPolicy(campaign, c[1]), w.snapshot
		p := must.Get(w.reader(insight.Config{}).Preview(t.Context(), before, insight.Proposal{Changes: []catalog.Change{change}, Exact: true}, quietly))
		old := w.CapState(noon)
		w.change(0, change)
		state, done := w.CapState(noon), map[identity.Key]bool{}
		var want [4]int64
		for _, e := range w.Events {
			for _, key := range e.Identities {
				if done[key] {
					continue
				}
				done[key] = true
				was, is := w.answer(before, old, key), w.answer(w.snapshot, state, key)
				if n := slices.Index([]bool{was == is, is == 0, was == 0, is < was, is > was}, true); n > 0 {
					want[n-1]++
					seen[n-1]++
				}
			}
		}
		if got := [4]int64{p.NewlyCapped.Value, p.Freed.Value, p.FewerOffers.Value, p.MoreOffers.Value}; got != want {
			t.Errorf("from %s to %s: the preview says %v, and the answers %v", c[0].Describe(), c[1].Describe(), got, want)
		}
	}
	if slices.Contains(seen[:], 0) {
		t.Errorf("an effect is untried: %v", seen)
	}
}

func TestLinksAreNotFollowedFromASharedIdentity(t *testing.T) {
	w := newWorld(t, putPackage(display, campaign))
	w.showHourly("ab bc as")
	for stranger := range api.MaxOwnLinks {
		w.show(time.Hour, display, "s", fmt.Sprint("stranger", stranger))
	}
	shared := api.FoundIdentity{Key: keyOf("s"), Impressions: 33, Links: 33, Shared: true}
	named, linked := shared, shared
	named.Named, named.OtherLinks, linked.OtherLinks = true, 33, 32
	for name, want := range map[string][]api.FoundIdentity{
		"a": {{Key: keyOf("a"), Named: true, Impressions: 2, Links: 2}, linked, {Key: keyOf("b"), Impressions: 2, Links: 2, OtherLinks: 1}},
		"s": {named},
	} {
		if got := must.Get(w.reader(insight.Config{}).Linked(t.Context(), w.snapshot, []identity.Key{keyOf(name)})); !slices.Equal(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
