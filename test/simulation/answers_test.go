package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/engine/offer"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// raceAnswers has instances of identity-match answer for one person under a strict policy, while
// the pixels of earlier answers are counted. It returns an error if they offer more than the cap.
func raceAnswers(ctx context.Context, seed uint64, f flaw) error {
	w := &world{scheduler: &scheduler{Rand: rand.New(rand.NewPCG(seed, 0)), paused: make(chan struct{})}, scenario: scenario{flaw: f}, now: start}
	w.store, w.crashChance, w.singleServer = store.NewMemory(w.clock), []float64{0, 0.03}[w.IntN(2)], w.IntN(3) == 0
	limit := policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Days}, Max: 1 + w.IntN(5), Strict: true}
	// Any two of these share an identity, and no identity is in all.
	requests := [][]identity.Key{{users[0], users[1]}, {users[1], users[2]}, {users[2], users[0]}}
	if w.IntN(2) == 0 {
		limit.Per, requests = policy.Individuals, append(requests, users[:1], users[1:2], users[2:])
	}
	ads := []catalog.Ref{packages[0], {Seller: packages[0].Seller, ID: "q"}}
	w.snapshot = new(catalog.Snapshot).Apply(catalog.Change{Kind: catalog.PutPolicy, Label: labels[0], Policy: limit},
		catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ads[0], Labels: labels}},
		catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ads[1], Labels: labels}})
	link := exposure.ImpressionOf(&event.Exposure{ID: "link", At: start.UnixMilli(), Package: packages[1], Identities: users})
	if _, err := exposure.NewLogs(w.store, exposure.Config{Now: w.clock}).Append(ctx, w.snapshot, []exposure.Impression{link}); err != nil {
		return err
	}

	offered := 0
	for n := range 2 + w.IntN(5) {
		w.spawn(func(attempt *process) {
			p := &port{Store: w.store, world: w, process: attempt}
			r := offer.Request{Identities: requests[w.IntN(len(requests))], Packages: ads[:1+w.IntN(2)], Nonce: event.Nonce(fmt.Sprintf("%016x", n))}
			// After an error the answer has only what it may offer all the same.
			answer, _ := offer.New(offer.Config{IntN: w.IntN, Sleep: func(time.Duration) {}}, w.logs(p), p).Offer(ctx, w.snapshot, r)
			offered += len(answer)
			for _, ad := range answer {
				pixel := exposure.ImpressionOf(&event.Exposure{ID: "1", At: start.UnixMilli(), Package: ad, Identities: r.Identities, Nonce: r.Nonce})
				_, _ = w.logs(p).Append(ctx, w.snapshot, []exposure.Impression{pixel}) // A pixel that is lost leaves its hold.
			}
		})
	}
	for len(w.waiting) > 0 {
		w.step()
	}
	if offered > limit.Max {
		return fmt.Errorf("%d were offered under a cap of %d", offered, limit.Max)
	}
	return nil
}

func TestAnswersThatRaceNeverOfferMoreThanAStrictCap(t *testing.T) {
	for seed := range 2 * *seeds {
		if err := raceAnswers(t.Context(), seed, ""); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestAnswersThatDoNotReadAfterTheirHoldsOfferTooMuch(t *testing.T) {
	failed := make([]bool, 300)
	for seed := range failed {
		failed[seed] = raceAnswers(t.Context(), uint64(seed), noReadAfterWrite) != nil
	}
	if !slices.Contains(failed, true) {
		t.Error("no schedule exceeded the cap")
	}
}
