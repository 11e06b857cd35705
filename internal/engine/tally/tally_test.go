package tally_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/engine/tally"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/store"
)

const sellerA, sellerB seller.URL = "https://a.example/", "https://b.example/"

func read(t *testing.T, stores ...store.Counters) api.Tallies {
	return must.Get(tally.Reader{Stores: stores, Retention: policy.DefaultRetention}.Read(t.Context(), &catalog.Snapshot{}, nil, nil))
}

func TestFiguresAddUpOverInstancesAndStoresAndExpire(t *testing.T) {
	var ahead time.Duration
	clock := func() time.Time { return time.Now().Add(ahead) }
	logs, caps := store.NewMemory(clock), store.NewMemory(clock)
	for _, s := range []store.Counters{logs, logs, caps} {
		r := tally.NewRecorder(s, policy.DefaultRetention, zap.NewNop())
		r.Add(sellerA, tally.Duplicates, 2)
		r.Add(sellerA, tally.Unusable("id5"), 1)
		r.Close()
	}
	if got := read(t, logs, caps).Sellers; len(got) != 1 || got[0].Duplicates != 6 || got[0].Unusable["id5"] != 3 {
		t.Errorf("got %+v", got)
	}
	ahead = time.Duration(policy.DefaultRetention) + 24*time.Hour
	if got := read(t, logs, caps).Sellers; len(got) > 0 {
		t.Errorf("after the retention: %+v", got)
	}
}

func TestEndlessIdsHideNoOtherSellersMistake(t *testing.T) {
	s := store.NewMemory(time.Now)
	r := tally.NewRecorder(s, policy.DefaultRetention, zap.NewNop())
	for i := range 10_000 {
		r.NameUnregistered(sellerA, catalog.Ref{Seller: sellerA, ID: catalog.PackageID(fmt.Sprint(i))}, 1)
		r.NameUnregistered(api.UnknownSeller, catalog.Ref{Seller: seller.URL(fmt.Sprintf("https://%d.example/", i)), ID: "p"}, 1)
	}
	typo := catalog.Ref{Seller: sellerB, ID: "pgk-1"}
	r.NameUnregistered(sellerB, typo, 7)
	r.Close()
	if got := read(t, s).Unregistered; len(got) != 201 || got[0].Ref != typo || got[0].Events != 7 {
		t.Errorf("got %d, of which the first is %+v", len(got), got[0])
	}
}

type failsOnce struct {
	store.Counters
	failed atomic.Bool
}

func (f *failsOnce) Increment(ctx context.Context, increments []store.Increment) error {
	if !f.failed.Swap(true) {
		return errors.New("the store is away")
	}
	return f.Counters.Increment(ctx, increments)
}

func TestFiguresWaitOutAnOutage(t *testing.T) {
	s := &failsOnce{Counters: store.NewMemory(time.Now)}
	tally.NewRecorder(s, policy.DefaultRetention, zap.NewNop()).Add(sellerA, tally.Events, 3)
	for deadline := time.Now().Add(30 * time.Second); len(read(t, s).Sellers) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("they were never written")
		}
	}
	if got := read(t, s).Sellers[0].Events; got != 3 {
		t.Errorf("got %d", got)
	}
}
