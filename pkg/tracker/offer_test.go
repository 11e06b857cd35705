package tracker_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

// publisher has ten packages with one label, and one without.
type publisher struct {
	*tracker.Tracker
	t        *testing.T
	store    *store.Memory
	now      time.Time
	packages []catalog.Ref
	answers  atomic.Int64
}

var (
	today      = policy.Window{Interval: 1, Unit: policy.Days}
	unlabelled = catalog.Ref{Seller: "https://a.example/", ID: "unlabelled"}
)

func newPublisher(t *testing.T, p policy.Policy) *publisher {
	pub := &publisher{t: t, now: nows[0]}
	clock := func() time.Time { return pub.now }
	changes := []catalog.Change{{Kind: catalog.PutPolicy, Label: labels[0], Policy: p}, {Kind: catalog.PutPackage, Package: catalog.Package{Ref: unlabelled}}}
	for n := range 10 {
		pub.packages = append(pub.packages, catalog.Ref{Seller: unlabelled.Seller, ID: catalog.PackageID(fmt.Sprint(n))})
		changes = append(changes, catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: pub.packages[n], Labels: labels[:1]}})
	}
	pub.store = store.NewMemory(clock)
	pub.Tracker = tracker.New(pub.store, exposure.Config{Now: clock}, changes...)
	return pub
}

// ask returns the pixels that would report all that an answer about the first packages offers.
func (p *publisher) ask(packages int, keys ...identity.Key) (pixels []event.Exposure) {
	nonce := event.Nonce(fmt.Sprintf("%016x", p.answers.Add(1)))
	for _, ref := range must.Get(p.Offer(p.t.Context(), keys, p.packages[:packages], nonce)) {
		pixels = append(pixels, event.Exposure{ID: "1", At: p.now.UnixMilli(), Package: ref, Identities: keys, Nonce: nonce})
	}
	return pixels
}

func (p *publisher) fire(pixels ...event.Exposure) int {
	return len(must.Get(p.Record(p.t.Context(), pixels...)))
}

func (p *publisher) expect(what string, got, want int) {
	p.t.Helper()
	if got != want {
		p.t.Errorf("%s: %d, and should be %d", what, got, want)
	}
}

func TestAStrictAnswerHoldsWhatItOffersUntilItsPixelsCountOrItsHoldEnds(t *testing.T) {
	p := newPublisher(t, policy.Policy{Window: today, Max: 5, Strict: true})
	first := p.ask(3, users[0], users[1])
	p.expect("the first answer", len(first), 3)
	p.fire(first[0])
	p.expect("a second, by one of the identities", len(p.ask(10, users[1])), 2)
	p.expect("a third", len(p.ask(10, users[0], users[1])), 0)
	p.now = p.now.Add(2 * time.Minute)
	p.expect("once the holds have ended", p.fire(p.ask(10, users[0], users[1])...), 4)
	p.now = p.now.Add(24 * time.Hour)
	p.expect("the next day", len(p.ask(10, users[0])), 5)
}

func TestAStrictCooldownOffersOneAtATime(t *testing.T) {
	p := newPublisher(t, policy.Policy{Suppress: policy.Window{Interval: 30, Unit: policy.Minutes}, Strict: true})
	first := p.ask(4, users[0])
	p.expect("a break", len(first), 1)
	p.expect("another seller meanwhile", len(p.ask(4, users[0])), 0)
	p.fire(first...)
	p.now = p.now.Add(30*time.Minute - time.Second)
	p.expect("just before its end", len(p.ask(4, users[0], users[1])), 0)
	p.now = p.now.Add(time.Second)
	p.expect("at its end", len(p.ask(4, users[0], users[1])), 1)
}

func TestAHoldThatWasUsedUpYesterdayTakesNothingFromToday(t *testing.T) {
	p := newPublisher(t, policy.Policy{Window: today, Max: 5, Strict: true})
	p.now = p.now.Truncate(24 * time.Hour).Add(-time.Second)
	p.fire(p.ask(10, users[0])[:4]...)
	p.now = p.now.Add(time.Second)
	p.expect("with one pixel still to come", len(p.ask(10, users[0])), 4)
}

func TestAStrictCampaignLimitsAnswersThatCanBeServedInIt(t *testing.T) {
	begins := nows[0].Add(time.Hour)
	p := newPublisher(t, policy.Policy{Window: policy.Window{Interval: 1, Unit: policy.Campaign}, StartsAt: begins, EndsAt: begins.Add(time.Hour), Max: 2, Strict: true})
	p.expect("long before it", p.fire(p.ask(10, users[0])...), 10)
	p.now = begins.Add(-time.Second)
	p.expect("just before it", len(p.ask(10, users[0])), 2)
	p.now = begins.Add(time.Hour)
	p.expect("after it", len(p.ask(10, users[0])), 10)
}

func TestAPersonIsOneStepAndNeverAChain(t *testing.T) {
	p := newPublisher(t, policy.Policy{Window: today, Max: 5, Per: policy.Individuals})
	for n := range 3 {
		p.fire(event.Exposure{ID: fmt.Sprint(n), At: p.now.UnixMilli(), Package: unlabelled, Identities: users[n : n+2]})
	}
	served := 0
	for visit := range 10 {
		served += p.fire(p.ask(1, users[visit%2])...)
	}
	p.expect("two identities that came apart", served, 5)
	p.expect("one that is two steps away", len(p.ask(10, users[3])), 10)
}

func TestAnswersThatRaceNeverExceedTheCapAndLeaveNothingUnoffered(t *testing.T) {
	for range 50 {
		p := newPublisher(t, policy.Policy{Window: today, Max: 5, Strict: true, Per: policy.Individuals})
		p.fire(event.Exposure{ID: "link", At: p.now.UnixMilli(), Package: unlabelled, Identities: users[:2]})
		var offered atomic.Int64
		var racing sync.WaitGroup
		for n := range 8 {
			racing.Go(func() { offered.Add(int64(len(p.ask(2, users[n%2])))) })
		}
		racing.Wait()
		p.expect("all answers together", int(offered.Load())+len(p.ask(10, users[0])), 5)
	}
}

func TestStrictAnswersChooseEvenly(t *testing.T) {
	p, chosen := newPublisher(t, policy.Policy{Window: today, Max: 2, Strict: true}), make([]int, 10)
	for n := range 5000 {
		for _, pixel := range p.ask(10, stranger(n)) {
			chosen[slices.Index(p.packages, pixel.Package)]++
		}
	}
	// Each has a mean of 1,000 and a standard deviation of 28.
	if slices.Min(chosen) < 800 || slices.Max(chosen) > 1200 {
		t.Errorf("the packages were offered %v times", chosen)
	}
}

func TestUnreadableLogsOrHoldsWithholdOnlyThePackagesThatNeedThem(t *testing.T) {
	for _, prefix := range []string{"user:exposures:", "holds:v1:"} {
		p := newPublisher(t, policy.Policy{Window: today, Max: 5, Strict: true})
		if err := p.store.Put(t.Context(), prefix+users[0].String(), []byte("damaged"), p.now.Unix()+60); err != nil {
			t.Fatal(err)
		}
		offered, err := p.Offer(t.Context(), users[:1], append(p.packages, unlabelled), "0102030405060708")
		if err == nil || !slices.Equal(offered, []catalog.Ref{unlabelled}) {
			t.Errorf("with %s damaged it offers %v, and the error is %v", prefix, offered, err)
		}
	}
}
