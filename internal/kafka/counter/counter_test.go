package counter_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/kafka"
	"example.com/capline/internal/ops/deadletter"
	"example.com/capline/internal/ops/replay"
	"example.com/capline/internal/service/dev"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/testkit"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

var user = []identity.Key{{1}}

func recordOf(e event.Exposure, stamp time.Time) *kgo.Record {
	return &kgo.Record{Key: []byte("k"), Value: e.Append(nil), Timestamp: stamp}
}

func TestAWrongTimestampCountsAndAClockThatIsAheadDoesNot(t *testing.T) {
	t.Parallel()
	stack, now := testkit.Start(t), time.Now()
	at := func(at, stamp time.Time) *kgo.Record {
		return recordOf(event.Exposure{ID: stamp.String(), At: at.UnixMilli(), Package: dev.Package42, Identities: user}, stamp)
	}
	batch := &kafka.Batch{Records: []*kgo.Record{
		at(now, time.UnixMilli(-1)), at(now, time.UnixMilli(now.Unix())), at(now.Add(9*time.Minute), now.Add(9*time.Minute)),
		at(now.Add(11*time.Minute), now.Add(11*time.Minute)), at(now.Add(2*time.Minute), time.UnixMilli(-1)),
	}}
	totals := must.Get(must.Get(stack.Counter(stack.Publisher, nil)).CountRecords(t.Context(), batch, nil))
	if totals.Counted != 3 || totals.Rejected != 2 {
		t.Errorf("got %+v", totals)
	}
	for _, r := range batch.Rejected {
		if r.Why.Reason != event.InFuture || !strings.Contains(r.Why.Detail, "producer's clock") {
			t.Errorf("got %+v", r.Why)
		}
	}
}

func TestEachSellersDroppedEventsAreTalliedOnceDespiteAReplay(t *testing.T) {
	t.Parallel()
	stack, now := testkit.Start(t), time.Now()
	testkit.Check(t, stack.AddExample(t.Context()))
	typo, first := catalog.Ref{Seller: dev.Package42.Seller, ID: "pgk-42"}, now.Add(-time.Hour).UnixMilli()
	const nonce = "0102030405060708"
	var records []*kgo.Record
	for _, e := range []event.Exposure{
		{ID: "1", At: first, Package: dev.Package42, Identities: user, Nonce: nonce},
		{ID: "1", At: first, Package: dev.Package42, Identities: user, Nonce: nonce},
		{ID: "2", At: now.UnixMilli(), Package: dev.Package42, Identities: user, Nonce: nonce},
		{ID: "3", At: first, Package: dev.Package42},
		{ID: "4", At: first, Package: typo, Identities: user},
		{ID: "5", At: now.Add(time.Hour).UnixMilli(), Package: dev.Package42},
	} {
		records = append(records, recordOf(e, now))
	}
	testkit.Check(t, stack.Publisher.Publish(t.Context(), stream.Exposures, records...))
	testkit.Check(t, stack.AwaitCaughtUp(t.Context()))
	must.Get(must.Get(stack.Counter(stack.Publisher, nil)).CountRecords(t.Context(), &kafka.Batch{Records: records}, nil))
	stack.Tallies.Close()

	reader := tally.Reader{Stores: []store.Counters{stack.LogStore}, Retention: stack.Logs.Retention()}
	got := must.Get(reader.Read(t.Context(), stack.Catalog.Snapshot(), nil, nil))
	want := []api.SellerTally{{Seller: string(typo.Seller), Events: 6, Duplicates: 1, ReusedTokens: 1, ContextOnly: 1, Unregistered: 1, DeadLetters: 1}}
	if !reflect.DeepEqual(got.Sellers, want) || len(got.Unregistered) != 1 || got.Unregistered[0].Ref != typo {
		t.Errorf("got %+v", got)
	}
}

func TestAnEventThatWasAheadStaysSetAsideUntilItIsRedriven(t *testing.T) {
	t.Parallel()
	stack := testkit.Start(t)
	// With no timestamp, it is too far ahead for a moment longer.
	due := time.Now().Add(2 * time.Second)
	r := recordOf(event.Exposure{ID: "1", At: due.Add(event.MaxClockSkew).UnixMilli(), Package: dev.Package42, Identities: user}, time.UnixMilli(-1))
	testkit.Check(t, stack.Publisher.Publish(t.Context(), stream.Exposures, r))
	testkit.Check(t, stack.AwaitCaughtUp(t.Context()))
	if time.Now().After(due) {
		t.Skip("the worker may have read it too late to set it aside")
	}
	time.Sleep(time.Until(due))
	replayed := func() int64 {
		return must.Get(must.Get(stack.Replayer(stack.Publisher)).Run(t.Context(), replay.Options{})).Counted
	}
	if n := replayed(); n != 0 {
		t.Errorf("a replay counted %d", n)
	}
	must.Get(must.Get(deadletter.Scan(t.Context(), stack.Kafka, func(_, _ int64) {})).Redrive(t.Context(), deadletter.Filter{}, deadletter.RedriveOptions{}))
	testkit.Check(t, stack.AwaitCaughtUp(t.Context()))
	if got := must.Get(must.Get(stack.Replayer(stack.Publisher)).Run(t.Context(), replay.Options{})); got.Duplicates != 1 || got.Rejected != 1 {
		t.Errorf("after a redrive: %+v", got.Totals)
	}
}
