package replay_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/engine/capfire"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/ops/replay"
	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/oracle"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

const total = 1000

func liveStack(t *testing.T) (*dev.Stack, []event.Exposure) {
	t.Helper()
	t.Parallel()
	stack, events := testkit.Start(t), testkit.Traffic(total, 100, 2)
	daily := testkit.Limit("campaign:2", 1)
	daily.Policy.Window = policy.Window{Interval: 30, Unit: policy.Hours}
	testkit.Change(t, stack.Backends, testkit.Limit("campaign:1", 5), daily, testkit.Register(0, "campaign:1"), testkit.Register(1, "campaign:2"))
	testkit.Produce(t, stack.Backends, events...)
	return stack, events
}

// intoEmptyStore returns a replayer of a stack's topic into a store of its own.
func intoEmptyStore(stack *dev.Stack) (*replay.Replayer, *capstate.State) {
	b, memory := *stack.Backends, store.NewMemory(time.Now)
	b.LogStore, b.CapStore, b.Logs, b.Caps = memory, memory, logstore.New(memory, logstore.Config{}), capstate.New(memory)
	return must.Get(b.Replayer(capfire.New(b.Caps, b.Logs, b.Catalog, nil))), b.Caps
}

func expectSameState(t *testing.T, live, restored *capstate.State) {
	t.Helper()
	want, err := oracle.Stored(t.Context(), live)
	testkit.Check(t, err)
	got, err := oracle.Stored(t.Context(), restored)
	testkit.Check(t, err)
	if testkit.Check(t, want.Compare(got, time.Now())); len(got) == 0 {
		t.Error("nobody is capped")
	}
}

func TestAReplayRestoresAnEmptyStoreWithoutTheErasedAndTwiceIsTheSameAsOnce(t *testing.T) {
	stack, events := liveStack(t)
	erased := testkit.Key(0, 0)
	testkit.Change(t, stack.Backends, catalog.Change{Kind: catalog.Erase, Identities: []identity.Key{erased}})
	testkit.Check(t, stack.Publisher.Publish(t.Context(), stream.Exposures, &kgo.Record{Value: []byte("junk")}))
	testkit.ExpectRule(t, stack.Backends, events)
	offsets, err := stack.Kafka.Committed(t.Context(), stream.Exposures, "exposure-worker")
	testkit.Check(t, err)

	replayer, caps := intoEmptyStore(stack)
	for again := range 2 {
		p, err := replayer.Run(t.Context(), replay.Options{})
		testkit.Check(t, err)
		if p.Counted+p.Duplicates+p.ContextOnly != total || p.Rejected != 1 || (p.Counted == 0) != (again == 1) || p.Resumed || !p.ReachesBackTo.IsZero() {
			t.Errorf("replay %d reports %+v", again+1, p)
		}
		expectSameState(t, stack.Caps, caps)
	}
	if log, err := replayer.Notes.Get(t.Context(), []string{"user:exposures:" + erased.String()}); err != nil || log[0] != nil {
		t.Errorf("the erased identity has a log again (%v)", err)
	}
	after, err := stack.Kafka.Committed(t.Context(), stream.Exposures, "exposure-worker")
	testkit.Check(t, err)
	letters, err := stack.Kafka.Ranges(t.Context(), stream.DeadLetters)
	if testkit.Check(t, err); !maps.Equal(offsets, after) || letters.Len() != 1 {
		t.Errorf("the live offsets went from %v to %v, and there are %d dead letters", offsets, after, letters.Len())
	}
}

func TestAnInterruptedReplayGoesOnWhereItWas(t *testing.T) {
	stack, events := liveStack(t)
	testkit.ExpectRule(t, stack.Backends, events)
	replayer, caps := intoEmptyStore(stack)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	cut, err := replayer.Run(ctx, replay.Options{Rate: 300, Advanced: func(p replay.Progress) {
		if p.Done > 0 {
			interrupt()
		}
	}})
	if !errors.Is(err, context.Canceled) || cut.Done == 0 || cut.Done > 300 {
		t.Fatalf("the first run ended with %v, at %+v", err, cut)
	}
	p, err := replayer.Run(t.Context(), replay.Options{})
	if testkit.Check(t, err); !p.Resumed || p.Counted != total || p.Duplicates != 0 {
		t.Errorf("the second run reports %+v", p)
	}
	expectSameState(t, stack.Caps, caps)
}

func TestAPeriodTakesWhatHappenedOrArrivedInIt(t *testing.T) {
	stack, events := liveStack(t)
	testkit.Check(t, stack.Publisher.Publish(t.Context(), stream.Exposures, &kgo.Record{Value: []byte("junk")}))
	for _, c := range []struct {
		period         replay.Period
		want, rejected int64
	}{
		{replay.Period{From: time.UnixMilli(events[200].At), To: time.UnixMilli(events[500].At)}, 300, 0},
		{replay.Period{From: time.Now().Add(-time.Minute)}, total, 1}, // All of it has only just arrived.
		{replay.Period{From: time.Now().Add(time.Hour)}, 0, 0},
	} {
		replayer, _ := intoEmptyStore(stack)
		p, err := replayer.Run(t.Context(), replay.Options{Period: c.period})
		if testkit.Check(t, err); p.Counted != c.want || p.Rejected != c.rejected {
			t.Errorf("%+v: %+v, want %d counted and %d rejected", c.period, p.Totals, c.want, c.rejected)
		}
	}
}

func TestAReplaySaysWhenTheTopicNoLongerReachesBack(t *testing.T) {
	stack, _ := liveStack(t)
	ranges, err := stack.Kafka.Ranges(t.Context(), stream.Exposures)
	testkit.Check(t, err)
	var lost kadm.Offsets
	lost.AddOffset(stack.Kafka.Name(stream.Exposures), slices.Min(slices.Collect(maps.Keys(ranges))), 10, -1)
	_, err = stack.Kafka.Admin().DeleteRecords(t.Context(), lost)
	testkit.Check(t, err)

	replayer, _ := intoEmptyStore(stack)
	p, err := replayer.Run(t.Context(), replay.Options{})
	if testkit.Check(t, err); p.Counted != total-10 || time.Since(p.ReachesBackTo) > time.Minute {
		t.Errorf("it reports %+v", p)
	}
}
