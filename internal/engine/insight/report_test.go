package insight_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// roughen adds what real delivery has: context-only impressions, bursts, duplicates and replays, in any order.
func roughen(seed uint64, events []event.Exposure) []event.Exposure {
	random := rand.New(rand.NewPCG(seed, 2))
	for i := range events {
		if events[i].Nonce = event.Nonce(fmt.Sprintf("%08x", i)); random.IntN(4) == 0 {
			events[i].Identities, events[i].Nonce = nil, ""
		}
		if i%7 == 0 {
			events[i].Identities = append(events[i].Identities, identity.PlaceholderKeys()[0])
		}
		again := events[i]
		switch random.IntN(5) {
		case 0: // A duplicate.
			again.At += random.Int64N(2) * 40_000
		case 1: // Another impression with the same token.
			again.ID, again.At = again.ID+"-next", again.At+random.Int64N(3)*1000
		case 2: // A replay, unless it has no token.
			again.ID, again.At = again.ID+"-replay", again.At+400_000
		default:
			continue
		}
		events = append(events, again)
	}
	random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	return events
}

func TestAReportEqualsAnIndependentCount(t *testing.T) {
	zone := must.Get(time.LoadLocation("America/New_York"))
	for seed := range uint64(8) {
		p := limit(2, "2d")
		if p.Strict = seed&2 != 0; seed&4 != 0 {
			p.Per = policy.Individuals
		}
		if p.TimeZone = zone.String(); seed%3 == 0 {
			p.Suppress = must.Get(policy.ParseWindow("2h"))
		}
		w := newWorld(t, putPolicy(campaign, p), putPolicy(advertiser, limit(1, "1d")),
			putPackage(display, campaign), putPackage(video, campaign, advertiser), putPackage(audio, advertiser))
		stream := putPackage(audio, campaign)
		stream.Package.PlayWindow = must.Get(policy.ParseWindow("3h"))
		w.change(2*day, putPackage(video, advertiser), stream)
		looser := p
		looser.Max = 4
		w.change(40*time.Hour, putPolicy(campaign, looser))
		w.change(30*time.Hour, catalog.Change{Kind: catalog.DeletePolicy, Label: campaign})
		w.change(20*time.Hour, putPolicy(campaign, p))
		policies := slices.DeleteFunc(slices.Clone(w.Changes), func(c catalog.Change) bool { return c.Label != campaign })
		w.add(roughen(seed, traffic(seed, noon.Add(-time.Hour), 4*day, 20, 16, display, video, audio, stray))...)
		w.add(strangersMeet(seed, w.Events, 8)...)
		scope, from, to := api.Scope{Label: campaign, Rows: true}, "", "9"
		if seed%2 == 1 {
			scope.From, scope.To, from, to = new(api.Date), new(api.Date), "2026-11-01", "2026-11-02"
			if err := errors.Join(scope.From.UnmarshalText([]byte(from)), scope.To.UnmarshalText([]byte(to))); err != nil {
				t.Fatal(err)
			}
		}

		all, want, frequency, capped := w.Impressions(), map[string]api.Delivery{}, map[identity.Key]int{}, int64(0)
		people := map[identity.Key]int{}
		for _, i := range all {
			date := time.UnixMilli(i.At).In(zone).Format(time.DateOnly)
			if !slices.Contains(i.Labels, campaign) || date < from || date > to {
				continue
			}
			one := w.judge(all, i)
			for _, name := range []string{"all", date, string(i.Package.Seller), string(i.Package.Field()), date + string(i.Package.Field())} {
				want[name] = want[name].Plus(one)
			}
			if len(i.Identities) > 0 {
				people[personOf(all, i)]++
			}
			for _, key := range i.Identities {
				frequency[key]++
			}
		}
		for entry := range w.CapState(noon) {
			if entry.Field == display.Field() {
				capped++
			}
		}
		if d := want["all"]; d.ContextOnly == 0 || d.Late == 0 || capped == 0 || seed == 0 && (d.Over == d.Late || d.Over == d.OverPeople) {
			t.Fatalf("seed %d leaves a figure untried: %+v", seed, d)
		}

		// A page of three makes every package's context-only impressions take several passes.
		report := must.Get(w.reader(insight.Config{ContextPage: 3}).Report(t.Context(), w.snapshot, scope, policies, quietly))
		if got := flatten(report); !maps.Equal(got, want) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
		if report.Reached != int64(len(frequency)) || report.CappedNow != capped {
			t.Errorf("seed %d: %d reached and %d capped, not %d and %d", seed, report.Reached, report.CappedNow, len(frequency), capped)
		}
		for _, bar := range report.Frequency {
			if bar.Identities != inBar(bar, frequency) || bar.People != inBar(bar, people) {
				t.Errorf("seed %d: %+v should hold %d and %d", seed, bar, inBar(bar, frequency), inBar(bar, people))
			}
		}
		// At this rate each anchor is a batch of its own.
		if seed == 0 {
			apart := must.Get(w.reader(insight.Config{Rate: 39}).Report(t.Context(), w.snapshot, scope, policies, quietly))
			if !reflect.DeepEqual(apart, report) {
				t.Errorf("in small batches the report is %+v, not %+v", apart, report)
			}
		}
		if report.PeopleReached != int64(len(people)) {
			t.Errorf("seed %d: %d people, not %d", seed, report.PeopleReached, len(people))
		}
	}
}

func inBar(bar api.Frequency, counts map[identity.Key]int) int64 {
	return int64(len(slices.DeleteFunc(slices.Collect(maps.Values(counts)), func(n int) bool { return n < bar.From || n > bar.To })))
}

func flatten(report api.Report) map[string]api.Delivery {
	flat := map[string]api.Delivery{"all": report.Delivery}
	for _, d := range report.Days {
		flat[d.Day.String()] = d.Delivery
	}
	for _, d := range report.Sellers {
		flat[string(d.Seller)] = d.Delivery
	}
	for _, d := range report.Packages {
		flat[string(d.Field())] = d.Delivery
	}
	for _, d := range report.Rows {
		flat[d.Day.String()+string(d.Field())] = d.Delivery
	}
	return flat
}

func TestNoSellerIsLateForACapThatDidNotYetExist(t *testing.T) {
	w := newWorld(t, putPackage(display, campaign))
	w.change(time.Hour, putPolicy(campaign, limit(1, "1d")))
	for _, ago := range []time.Duration{3 * time.Hour, 2 * time.Hour, 58 * time.Minute, time.Minute} {
		w.show(ago, display, "a")
	}
	report := must.Get(w.reader(insight.Config{}).Report(t.Context(), w.snapshot, api.Scope{Label: campaign}, w.Changes[1:], quietly))
	if report.Over != 3 || report.Late != 1 || !strings.Contains(strings.Join(report.Notes, ""), "1 of the over-delivered impressions: they are from before 2026-11-03 11:00:00 UTC") {
		t.Errorf("got %+v", report)
	}
}

func TestTwoSellersMayUseOneIDForContextOnlyImpressions(t *testing.T) {
	w := newWorld(t, putPackage(display, campaign), putPackage(audio, campaign))
	for _, ref := range []catalog.Ref{display, audio, display} {
		w.add(event.Exposure{ID: "1", At: noon.UnixMilli(), Package: ref})
	}
	report := must.Get(w.reader(insight.Config{}).Report(t.Context(), w.snapshot, api.Scope{Label: campaign}, nil, quietly))
	if report.Delivery != (api.Delivery{Impressions: 2, ContextOnly: 2}) || !strings.Contains(strings.Join(report.Notes, ""), "no active policy") {
		t.Errorf("got %+v", report)
	}
}

func TestLongWorkTakesTurnsAndStopsWhenItsCallerLeaves(t *testing.T) {
	w := newWorld(t, putPolicy(campaign, limit(1, "1d")), putPackage(display, campaign))
	w.add(traffic(1, noon, day, 2000, 1, display)...)
	reader, scope := w.reader(insight.Config{}), api.Scope{Label: campaign}
	ctx, leave := context.WithCancel(t.Context())
	var read int64
	_, err := reader.Report(ctx, w.snapshot, scope, nil, func(done, _ int64) {
		if read = done; done == 0 {
			return
		}
		waiting, stop := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer stop()
		if _, err := reader.Report(waiting, w.snapshot, scope, nil, func(_, _ int64) { t.Error("two reports run at once") }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second report gave %v", err)
		}
		// A sample does not wait behind a report.
		must.Get(reader.Preview(t.Context(), w.snapshot, insight.Proposal{Changes: []catalog.Change{putPolicy(campaign, limit(2, "1d"))}}, quietly))
		leave()
	})
	if !errors.Is(err, context.Canceled) || read > 1000 {
		t.Errorf("got %v after %d users", err, read)
	}
	if report := must.Get(reader.Report(t.Context(), w.snapshot, scope, nil, quietly)); report.Impressions != 2000 {
		t.Errorf("the next report has %d impressions", report.Impressions)
	}
}

func TestNoCellOfACSVIsAFormula(t *testing.T) {
	for id, want := range map[catalog.PackageID]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "a;=1+1": "a;'=1+1", "＝1": "'＝1", `pkg-1, "é"`: `pkg-1, "é"`,
	} {
		var text strings.Builder
		report := api.Report{Packages: []api.PackageDelivery{{Ref: catalog.Ref{Seller: display.Seller, ID: id}, Delivery: api.Delivery{Impressions: 1200}}}}
		if err := report.WriteCSV(&text, api.ByPackage); err != nil {
			t.Fatal(err)
		}
		if rows := must.Get(csv.NewReader(strings.NewReader(text.String())).ReadAll()); !slices.Equal(rows[1], []string{"https://a.example/", want, "1200", "0", "0", "0", "0"}) {
			t.Errorf("%s: %q", id, rows)
		}
	}
}

func BenchmarkReportOnAFullLog(b *testing.B) {
	for _, most := range []int{5, 1000} {
		w := heavyWorld(b, most)
		b.Run(fmt.Sprint("max ", most), func(b *testing.B) {
			for b.Loop() {
				must.Get(w.reader(insight.Config{}).Report(b.Context(), w.snapshot, api.Scope{Label: campaign}, nil, quietly))
			}
		})
	}
}
