package insight_test

import (
	"maps"
	"testing"
	"time"

	"example.com/capline/internal/engine/insight"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// effectsOf lists newly capped, freed, longer, shorter and changed.
func effectsOf(p api.Preview) [5]api.Estimate {
	return [5]api.Estimate{p.NewlyCapped, p.Freed, p.Longer, p.Shorter, p.Changed}
}

// observe counts the effects between two states, on the packages that are active afterwards.
func observe(before, after oracle.State, snapshot *catalog.Snapshot) (counts [5]api.Estimate) {
	active := map[catalog.Field]bool{}
	for p := range snapshot.Packages(catalog.Ref{}) {
		active[p.Field()] = p.Status == policy.Active
	}
	either := maps.Clone(before)
	maps.Copy(either, after)
	found := map[identity.Key][5]bool{}
	for entry := range either {
		was, is := before[entry], after[entry]
		has := found[entry.Identity]
		for i, holds := range []bool{was == 0, is == 0, was > 0 && is > was, is > 0 && is < was, is != was} {
			has[i] = has[i] || holds && active[entry.Field]
		}
		found[entry.Identity] = has
	}
	for _, has := range found {
		for i := range has {
			if has[i] {
				counts[i].Value++
			}
		}
	}
	return counts
}

func TestAPreviewGivesTheNumbersThatMakingTheChangeThenGives(t *testing.T) {
	t.Parallel()
	stack, ctx := testkit.Start(t), t.Context()
	// Every window is longer than the traffic is old, so no cap lifts during the test.
	appendAll(t, stack.Logs, stack.Catalog.Snapshot(), traffic(1, time.Now(), 2*day, 400, 12, display, video, audio, stray))
	commit := func(changes ...catalog.Change) oracle.State {
		must.Get(stack.Catalog.Append(ctx, changes...))
		if err := stack.AwaitCaughtUp(ctx); err != nil {
			t.Fatal(err)
		}
		return must.Get(oracle.Stored(ctx, stack.Caps))
	}
	state := commit(putPolicy(campaign, limit(4, "5d")), putPolicy(advertiser, limit(5, "6d")),
		putPackage(display, campaign), putPackage(video, campaign, advertiser), putPackage(audio, advertiser))
	pausedPolicy, pausedPackage, cooling := limit(5, "6d"), putPackage(display, campaign), limit(6, "4d")
	pausedPolicy.Status, pausedPackage.Package.Status, cooling.Suppress = policy.Paused, policy.Paused, must.Get(policy.ParseWindow("3d"))

	reader := insight.NewReader(insight.Config{}, stack.Logs, stack.Caps)
	var seen [5]int64
	for step, changes := range [][]catalog.Change{
		{putPolicy(campaign, limit(2, "7d"))},
		{putPolicy(campaign, limit(3, "4d"))},
		{putPolicy(advertiser, pausedPolicy)},
		{putPolicy(advertiser, cooling), putPolicy(campaign, limit(5, "10d"))},
		{putPackage(stray, campaign)},
		{putPackage(audio, campaign)},
		{pausedPackage, {Kind: catalog.DeletePackage, Package: catalog.Package{Ref: stray}}},
		{{Kind: catalog.DeletePolicy, Label: campaign}},
	} {
		preview := must.Get(reader.Preview(ctx, must.Get(stack.Catalog.Sync(ctx)), insight.Proposal{Changes: changes, Exact: step%2 == 0}, quietly))
		if !maps.Equal(state, must.Get(oracle.Stored(ctx, stack.Caps))) {
			t.Fatalf("step %d: the preview changed cap state", step)
		}
		before := state
		state = commit(changes...)
		if want := observe(before, state, must.Get(stack.Catalog.Sync(ctx))); effectsOf(preview) != want || !preview.Exact {
			t.Errorf("step %d: the preview said %v, and the change did %v", step, effectsOf(preview), want)
		}
		for i, e := range effectsOf(preview) {
			seen[i] += e.Value
		}
	}
	if min(seen[0], seen[1], seen[2], seen[3]) == 0 {
		t.Errorf("the steps leave an effect untried: %v", seen)
	}
}

func TestACapThatAnotherLabelOutlastsChangesNothing(t *testing.T) {
	w := newWorld(t, putPolicy(advertiser, limit(1, "7d")), putPackage(display, campaign, advertiser))
	w.show(time.Hour, display, "a", "b")
	p := must.Get(w.reader(insight.Config{}).Preview(t.Context(), w.snapshot, insight.Proposal{Changes: []catalog.Change{putPolicy(campaign, limit(1, "1d"))}}, quietly))
	if p.Changed.Value != 0 || p.Identities.Value != 2 || len(p.Labels) != 1 || p.Labels[0] != (api.LabelPreview{Label: campaign, After: api.Estimate{Value: 2}}) {
		t.Errorf("got %+v", p)
	}
}

func TestASamplesMarginHoldsTheExactNumberNineteenTimesInTwenty(t *testing.T) {
	t.Parallel()
	// The first stops partway through the whole index, and the second reads the index's sampled part.
	for _, config := range []insight.Config{{SampleSize: 500, SampleTime: time.Hour}, {SampleSize: 1, SampleTime: time.Hour}} {
		const seeds = 60
		var missed [3]int
		for seed := range uint64(seeds) {
			w := newWorld(t, putPolicy(campaign, limit(4, "3d")), putPackage(display, campaign))
			w.add(traffic(seed, noon, day, 1500, 4, display)...)
			proposal := insight.Proposal{Changes: []catalog.Change{putPolicy(campaign, limit(2, "2d"))}}
			sampled := must.Get(w.reader(config).Preview(t.Context(), w.snapshot, proposal, quietly))
			proposal.Exact = true
			exact := must.Get(w.reader(config).Preview(t.Context(), w.snapshot, proposal, quietly))
			if sampled.Exact || sampled.UsersRead > exact.UsersRead/2 || config.SampleSize > 1 && sampled.NewlyCapped.Margin > exact.NewlyCapped.Value/4 {
				t.Fatalf("%+v is no useful sample of %+v", sampled, exact)
			}
			for i, pair := range [][2]api.Estimate{{sampled.NewlyCapped, exact.NewlyCapped}, {sampled.Shorter, exact.Shorter}, {sampled.Identities, exact.Identities}} {
				if off := pair[0].Value - pair[1].Value; max(off, -off) > pair[0].Margin {
					missed[i]++
				}
			}
		}
		// Three misses in sixty are expected of a 95% margin, and seven or more happen 3 times in 100.
		if max(missed[0], missed[1], missed[2]) > 6 {
			t.Errorf("%+v: the margins missed %v times in %d", config, missed, seeds)
		}
	}
}

func TestAPreviewThatIsOutOfTimeAnswersFromWhatItHasRead(t *testing.T) {
	w := newWorld(t, putPackage(display, campaign))
	w.add(traffic(1, noon, day, 3000, 1, display)...)
	proposal := insight.Proposal{Changes: []catalog.Change{putPolicy(campaign, limit(1, "2d"))}}
	hurried := must.Get(w.reader(insight.Config{SampleTime: time.Nanosecond}).Preview(t.Context(), w.snapshot, proposal, quietly))
	whole := must.Get(w.reader(insight.Config{SampleTime: time.Hour}).Preview(t.Context(), w.snapshot, proposal, quietly))
	off := hurried.NewlyCapped.Value - whole.NewlyCapped.Value
	if !whole.Exact || whole.UsersRead != 3000 || hurried.Exact || hurried.UsersRead == 0 || max(off, -off) > hurried.NewlyCapped.Margin {
		t.Errorf("got %+v, and with time %+v", hurried, whole)
	}
}

func largeWorld(b *testing.B) *world {
	w := newWorld(b, putPolicy(campaign, limit(5, "7d")), putPackage(display, campaign), putPackage(video, campaign), putPackage(audio, campaign))
	appendAll(b, w.logs, w.snapshot, traffic(1, noon, 14*day, 100_000, 19, display, video, audio))
	return w
}

func BenchmarkAMillionImpressions(b *testing.B) {
	w := largeWorld(b)
	reader, changes := w.reader(insight.Config{}), []catalog.Change{putPolicy(campaign, limit(2, "7d"))}
	for name, ask := range map[string]func(){
		"sampled preview": func() { must.Get(reader.Preview(b.Context(), w.snapshot, insight.Proposal{Changes: changes}, quietly)) },
		"exact preview": func() {
			must.Get(reader.Preview(b.Context(), w.snapshot, insight.Proposal{Changes: changes, Exact: true}, quietly))
		},
		"report": func() { must.Get(reader.Report(b.Context(), w.snapshot, api.Scope{Label: campaign}, nil, quietly)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ask()
			}
		})
	}
}
