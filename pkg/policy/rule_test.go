package policy_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/capline/pkg/policy"
)

func at(text string) time.Time {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		panic(err)
	}
	return t
}

func window(text string) policy.Window {
	w, err := policy.ParseWindow(text)
	if err != nil {
		panic(err)
	}
	return w
}

// lifts tallies the last of some impressions, which are oldest first.
func lifts(t *testing.T, p policy.Policy, times ...string) string {
	t.Helper()
	rule, err := policy.Compile(p)
	if err != nil {
		t.Fatal(err)
	}
	tally := rule.Tally(at(times[len(times)-1]).UnixMilli())
	for _, text := range slices.Backward(times) {
		if tally.Open() {
			tally.Count(at(text).UnixMilli())
		}
	}
	if tally.Until() == 0 {
		return "no cap"
	}
	return time.Unix(tally.Until(), 0).UTC().Format(time.RFC3339)
}

func TestACapLiftsWhenItsBucketLeavesTheWindow(t *testing.T) {
	for _, c := range []struct{ name, window, zone, impression, want string }{
		{"seconds", "90s", "", "2027-01-20T10:00:00.999Z", "2027-01-20T10:01:30Z"},
		{"minutes", "120m", "", "2027-01-20T10:17:59Z", "2027-01-20T12:17:00Z"},
		{"hours", "2h", "", "2027-01-20T10:17:59Z", "2027-01-20T12:00:00Z"},
		{"a zone does not move hours", "1h", "Asia/Kolkata", "2027-01-20T10:17:00Z", "2027-01-20T11:00:00Z"},
		{"a day's last millisecond", "1d", "", "2027-01-20T23:59:59.999Z", "2027-01-21T00:00:00Z"},
		{"a day's first millisecond", "1d", "", "2027-01-21T00:00:00Z", "2027-01-22T00:00:00Z"},
		{"a local day", "1d", "Asia/Tokyo", "2027-01-20T15:00:00Z", "2027-01-21T15:00:00Z"},
		{"a Sunday ends its week", "1w", "", "2027-01-24T23:00:00Z", "2027-01-25T00:00:00Z"},
		{"a Monday starts its week", "2w", "", "2027-01-25T00:00:00Z", "2027-02-08T00:00:00Z"},
		{"a week across the new year", "1w", "", "2026-12-31T12:00:00Z", "2027-01-04T00:00:00Z"},
		{"the 31st is not a month from the 31st", "1mo", "", "2027-01-31T23:59:59Z", "2027-02-01T00:00:00Z"},
		{"a leap day", "1mo", "", "2028-02-29T12:00:00Z", "2028-03-01T00:00:00Z"},
		{"months across the new year", "3mo", "", "2027-11-30T00:00:00Z", "2028-02-01T00:00:00Z"},
		{"a month that has ended only in UTC", "1mo", "America/New_York", "2027-02-01T03:00:00Z", "2027-02-01T05:00:00Z"},
		{"a day of 23 hours", "1d", "America/New_York", "2027-03-14T05:00:00Z", "2027-03-15T04:00:00Z"},
		{"a day of 25 hours", "1d", "America/New_York", "2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"},
		{"a change of half an hour", "1d", "Australia/Lord_Howe", "2027-04-03T13:00:00Z", "2027-04-04T13:30:00Z"},
		{"a midnight that is skipped", "1d", "America/Havana", "2027-03-13T20:00:00Z", "2027-03-14T05:00:00Z"},
		{"a midnight that comes twice", "1d", "America/Havana", "2026-10-31T20:00:00Z", "2026-11-01T04:00:00Z"},
		{"a last hour that comes twice", "1d", "America/Santiago", "2027-04-03T20:00:00Z", "2027-04-04T04:00:00Z"},
		{"a whole day that is skipped", "1d", "Pacific/Apia", "2011-12-29T20:00:00Z", "2011-12-30T10:00:00Z"},
	} {
		if got := lifts(t, policy.Policy{Window: window(c.window), Max: 1, TimeZone: c.zone}, c.impression); got != c.want {
			t.Errorf("%s: lifts at %s, want %s", c.name, got, c.want)
		}
	}
}

func TestACapLastsUntilTheImpressionThatManyFromTheNewestLeaves(t *testing.T) {
	p := policy.Policy{Window: window("7d"), Max: 3}
	times := []string{"2027-01-01T09:00:00Z", "2027-01-03T09:00:00Z", "2027-01-04T09:00:00Z", "2027-01-06T09:00:00Z"}
	for n, want := range []string{"no cap", "no cap", "2027-01-08T00:00:00Z", "2027-01-10T00:00:00Z"} {
		if got := lifts(t, p, times[:n+1]...); got != want {
			t.Errorf("after %d impressions: %s, want %s", n+1, got, want)
		}
	}
}

func TestACampaignHoldsItsStartButNotItsEnd(t *testing.T) {
	const start, end = "2027-01-10T08:00:00Z", "2027-01-20T08:00:00Z"
	p := policy.Policy{Window: window("campaign"), Max: 2, StartsAt: at(start), EndsAt: at(end)}
	for _, c := range []struct{ first, second, want string }{
		{start, "2027-01-20T07:59:59.999Z", end},
		{"2027-01-10T07:59:59.999Z", start, "no cap"},
		{start, end, "no cap"},
	} {
		if got := lifts(t, p, c.first, c.second); got != c.want {
			t.Errorf("%s and %s: %s, want %s", c.first, c.second, got, c.want)
		}
	}
}

func TestACooldownRunsFromTheWholeSecondAndTheLaterCapWins(t *testing.T) {
	const impression = "2027-01-20T23:00:00.900Z"
	for _, c := range []struct {
		policy policy.Policy
		want   string
	}{
		{policy.Policy{Suppress: window("10m")}, "2027-01-20T23:10:00Z"},
		{policy.Policy{Suppress: window("1d"), TimeZone: "Asia/Tokyo"}, "2027-01-21T23:00:00Z"},
		{policy.Policy{Suppress: window("10m"), Window: window("1d"), Max: 1}, "2027-01-21T00:00:00Z"},
		{policy.Policy{Suppress: window("2h"), Window: window("1d"), Max: 1}, "2027-01-21T01:00:00Z"},
	} {
		if got := lifts(t, c.policy, impression); got != c.want {
			t.Errorf("%+v: %s, want %s", c.policy, got, c.want)
		}
	}
}

func ExampleTally() {
	rule, err := policy.Compile(policy.Policy{Window: policy.Window{Interval: 7, Unit: policy.Days}, Max: 2})
	if err != nil {
		panic(err)
	}
	monday := time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	friday := monday.AddDate(0, 0, 4)

	tally := rule.Tally(friday.UnixMilli())
	tally.Count(friday.UnixMilli())
	tally.Count(monday.UnixMilli())
	fmt.Println(time.Unix(tally.Until(), 0).UTC().Format("Monday 2 January, 15:04"))
	// Output: Monday 11 January, 00:00
}
