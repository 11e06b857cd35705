package insight_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

func (w *world) inspect(names ...string) api.Inspection {
	question := insight.Question{Limit: 10}
	for _, name := range names {
		question.Identities = append(question.Identities, []identity.Key{keyOf(name)})
	}
	return must.Get(w.reader(insight.Config{}).Inspect(w.t.Context(), w.snapshot, question))
}

func TestAnInspectionExplainsEachKindOfStanding(t *testing.T) {
	paused, cooling, both, local := limit(2, "1d"), policy.Policy{Suppress: must.Get(policy.ParseWindow("90m"))}, limit(2, "1d"), limit(1, "1d")
	paused.Status, both.Suppress, local.TimeZone = policy.Paused, cooling.Suppress, "Asia/Tokyo"
	ended := limit(1, "campaign")
	ended.StartsAt, ended.EndsAt = noon.Add(-5*time.Hour), noon.Add(-time.Minute)
	for name, c := range map[string]struct {
		policy policy.Policy
		// shown holds the identities of one impression an hour, up to an hour ago.
		shown, asked  string
		state         api.State
		count, linked int
		lifts         time.Duration
		says          string
	}{
		"below the maximum": {limit(3, "1d"), "a ab", "ab", api.Free, 2, 0, 0, "1 more will reach it"},
		"at the maximum":    {limit(3, "1d"), "ab a ab", "ab", api.Capped, 3, 0, 12 * time.Hour, "until 2026-11-04 00:00:00 UTC: the window holds 3"},
		"out of the window": {limit(2, "2h"), "a a a", "a", api.Free, 1, 0, 0, "holds 1 impression,"},
		"in a time zone":    {local, "a", "a", api.Capped, 1, 0, 3 * time.Hour, "2026-11-04 00:00:00 JST"},
		"never together":    {limit(3, "1d"), "a b a b", "ab", api.Free, 4, 0, 0, "No impression has carried #1 or #2 together"},
		"apart since":       {limit(3, "1d"), "ab a b", "ab", api.Free, 3, 0, 0, "The next one that does will cap them"},
		"through another":   {limit(3, "1d"), "b b ab", "a", api.Capped, 3, 2, 12 * time.Hour, "includes 2 impressions of #2, which you did not ask about"},
		"one of two":        {limit(2, "1d"), "ab a", "ab", api.Capped, 2, 0, 12 * time.Hour, "only for requests that carry #1"},
		"only the other":    {limit(3, "1d"), "ab b b", "a", api.Free, 1, 0, 0, "also carries #2 is refused"},
		"cooling down":      {cooling, "a a", "a", api.CoolingDown, 2, 0, 30 * time.Minute, "cooldown of 90m after the impression at 2026-11-03 11:00:00 UTC"},
		"cooled down":       {cooling, "a b", "a", api.Free, 1, 0, 0, "is over"},
		"beyond a cooldown": {both, "a a", "a", api.Capped, 2, 0, 12 * time.Hour, "the maximum is 2"},
		"paused":            {paused, "a a", "a", api.Paused, 2, 0, 12 * time.Hour, "would cap this user until"},
		"paused and below":  {paused, "a", "a", api.Paused, 1, 0, 0, "would not cap"},
		"after a campaign":  {ended, "a a", "a", api.Free, 2, 0, 0, "campaign ended"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, putPolicy(campaign, c.policy), putPackage(display, campaign, advertiser))
			shown := strings.Fields(c.shown)
			for i, names := range shown {
				w.show(time.Duration(len(shown)-i)*time.Hour, display, strings.Split(names, "")...)
			}
			w.writeCaps()
			in := w.inspect(strings.Split(c.asked, "")...)
			s, want := in.Labels[0], time.Time{}
			if c.lifts > 0 {
				want = noon.Add(c.lifts)
			}
			if s.State != c.state || s.Count != c.count || s.Linked != c.linked || !s.Until.Equal(want) || !s.StoredAgrees || !in.Stored.Agrees {
				t.Errorf("got %+v and %+v", s, in.Stored)
			}
			if text := s.Explanation + strings.Join(in.Notes, " "); !strings.Contains(text, c.says) {
				t.Errorf("%q does not say %q", text, c.says)
			}
			marked := slices.DeleteFunc(in.Impressions, func(i api.Impression) bool { return !slices.Contains(i.Counts, campaign) })
			if c.policy.Max > 0 && len(marked) != c.count {
				t.Errorf("the timeline marks %d impressions, not %d", len(marked), c.count)
			}
			if other := in.Labels[1]; other.Label != advertiser || other.State != api.NoPolicy {
				t.Errorf("the label without a policy is %+v", other)
			}
		})
	}
}

func TestAnInspectionNotesUnknownErasedAndUnreadableUsersAndUnregisteredPackages(t *testing.T) {
	w := newWorld(t, putPolicy(campaign, limit(1, "1d")), putPackage(display, campaign))
	w.show(2*time.Hour, display, "erased", "friend")
	w.show(2*time.Hour, stray, "early")
	w.change(time.Hour, catalog.Change{Kind: catalog.Erase, Identities: []identity.Key{keyOf("erased")}})
	if err := w.store.Put(t.Context(), "user:exposures:"+keyOf("damaged").String(), []byte{0xff}, noon.Add(day).Unix()); err != nil {
		t.Fatal(err)
	}
	for name, says := range map[string]string{
		"nobody": "no impression in the last 35d", "erased": "was erased at 2026-11-03 11:00:00 UTC", "early": "not registered have 1 impression", "damaged": "cannot be read",
	} {
		if in := w.inspect(name); len(in.Labels) > 0 || len(in.Notes) != 1 || !strings.Contains(in.Notes[0], says) {
			t.Errorf("%s: %+v", name, in)
		}
	}
	if in := w.inspect("friend"); len(in.Identities) != 1 {
		t.Errorf("an erased identity is still linked: %+v", in.Identities)
	}
}

func TestAnInspectionFindsStoredStateThatIsWrong(t *testing.T) {
	w := newWorld(t, putPolicy(campaign, limit(1, "1d")), putPolicy(advertiser, limit(5, "1d")), putPackage(display, campaign), putPackage(audio, advertiser))
	w.show(time.Hour, display, "a")
	w.show(time.Hour, audio, "a")
	// The catalog never had stray, so its entry is another writer's.
	if err := w.caps.RecordCap(t.Context(), keyOf("a"), []catalog.Ref{audio, stray}, noon.Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	in := w.inspect("a")
	want := []api.Difference{{Identity: 1, Field: display.Field(), Expected: noon.Add(12 * time.Hour)}, {Identity: 1, Field: audio.Field(), Stored: noon.Add(time.Hour)}}
	if in.Stored.Agrees || !slices.Equal(in.Stored.Differences, want) || in.Labels[0].StoredAgrees || in.Labels[1].StoredAgrees {
		t.Errorf("got %+v and %+v", in.Stored, in.Labels)
	}
}

func TestAnInspectionGivesTheOraclesExpiryForAnyIdentity(t *testing.T) {
	for seed := range uint64(5) {
		p := limit(2+int(seed), "3d")
		p.Suppress = must.Get(policy.ParseWindow("6h"))
		w := newWorld(t, putPolicy(campaign, p), putPackage(display, campaign))
		w.add(traffic(seed, noon, 5*day, 40, 14, display, stray)...)
		state := w.CapState(noon)
		for user := range 40 {
			name := fmt.Sprint(seed, "-", user, "-", 0)
			var got int64
			for _, s := range w.inspect(name).Labels {
				if got = max(0, s.Until.Unix()); s.State == api.Capped && s.Count < p.Max || s.State == api.Free && s.Count >= p.Max {
					t.Errorf("%s: the count does not explain %+v", name, s)
				}
			}
			if want := state[oracle.Entry{Identity: keyOf(name), Field: display.Field()}]; got != want {
				t.Errorf("%s is capped until %d, not %d", name, got, want)
			}
		}
	}
}

// heavyWorld has one identity with a full log, whose every impression carries another partner.
func heavyWorld(tb testing.TB, most int) *world {
	w := newWorld(tb, putPolicy(campaign, limit(most, "7d")), putPackage(display, campaign), catalog.Change{Kind: catalog.Unblock, Identities: []identity.Key{keyOf("shared")}})
	events := make([]event.Exposure, logformat.MaxImpressions)
	for i := range events {
		keys := []identity.Key{keyOf("shared"), keyOf(fmt.Sprint("partner", i))}
		events[i] = event.Exposure{ID: fmt.Sprint(i), At: noon.UnixMilli() - int64(i+1)*1000, Package: display, Identities: keys}
	}
	w.add(events...)
	return w
}

func TestAFullLogIsCountedWholeAndListedInPart(t *testing.T) {
	in := heavyWorld(t, 5).inspect("shared")
	if in.Labels[0].Count != 20_000 || in.ImpressionsTotal != 20_000 || len(in.Impressions) != 10 || len(in.Identities) > 50 || !strings.Contains(strings.Join(in.Notes, " "), "is full") {
		t.Errorf("%+v, %d of %d impressions, %d identities, %q", in.Labels, len(in.Impressions), in.ImpressionsTotal, len(in.Identities), in.Notes)
	}
}

func BenchmarkInspectAFullLog(b *testing.B) {
	w := heavyWorld(b, 5)
	for b.Loop() {
		w.inspect("shared")
	}
}
