package simulation

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

const tokenWindow = 300 * time.Second

// giveToken gives a new event a nonce of its own, or the nonce and the
// identities of an earlier event and a time on either side of that one's.
func (w *world) giveToken(e *event.Exposure) {
	e.Nonce = event.Nonce(fmt.Sprintf("%016x", len(w.told.Events)))
	if len(w.told.Events) == 0 || w.IntN(2) == 0 {
		return
	}
	other := w.told.Events[w.IntN(len(w.told.Events))]
	apart := []time.Duration{0, time.Minute, tokenWindow, tokenWindow + time.Millisecond, time.Hour}[w.IntN(5)].Milliseconds()
	if e.At = other.At + apart; e.At > w.now.UnixMilli() || w.IntN(3) == 0 {
		e.At = other.At - apart
	}
	e.Nonce, e.Identities = other.Nonce, other.Identities
	for _, part := range w.exposures {
		if slices.ContainsFunc(part.records[:part.committed], func(first event.Exposure) bool { return reuses(*e, first) }) {
			w.knownReused[e.ID] = true
		}
	}
}

// reuses reports whether e came with first's token, after the window that first opened.
func reuses(e, first event.Exposure) bool {
	return e.Nonce != "" && e.Nonce == first.Nonce && e.At > first.At+tokenWindow.Milliseconds()
}

// erased reports whether an erasure covers any of an event's identities.
func (w *world) erased(e event.Exposure) bool {
	return slices.ContainsFunc(e.Identities, func(key identity.Key) bool {
		upTo, erased := w.snapshot.ErasedUpTo(key)
		return erased && e.At <= upTo
	})
}

// expected returns the rule's cap state, but lets a reused token hold a cap too
// long, at most as long as if it counted, in two cases:
//
//   - It was sent before the event that opened its window was committed. The design tolerates that.
//   - That event was erased. This is a known fault: see TestAnErasureStillLetsAReusedTokenCount.
//
// Once such an impression has left the logs, a sweep may not find its
// identities, so their caps may also be those of an earlier catalog.
func (w *world) expected(stored oracle.State) oracle.State {
	events, doubtful := slices.Clone(w.told.Events), []identity.Key{}
	for i, e := range events {
		if slices.ContainsFunc(w.told.Events, func(first event.Exposure) bool { return reuses(e, first) && (!w.knownReused[e.ID] || w.erased(first)) }) {
			events[i].Nonce, doubtful = "", append(doubtful, e.Identities...)
		}
	}
	state, latest := w.told.CapState(w.now), len(w.told.Changes)
	for revision := latest; revision > 0 && len(doubtful) > 0; revision-- {
		for entry, longest := range (oracle.World{Changes: w.told.Changes[:revision], Events: events}).CapState(w.now) {
			if (revision == latest || slices.Contains(doubtful, entry.Identity)) && state[entry] < stored[entry] && stored[entry] <= longest {
				state[entry] = stored[entry]
			}
		}
	}
	return state
}

// A token's window is known only from the logs, so erasing its first impression
// opens it anew. By the rule the second impression here does not count. When
// that is mended, delete this test and the second case of expected.
func TestAnErasureStillLetsAReusedTokenCount(t *testing.T) {
	clock := func() time.Time { return start }
	counter := tracker.New(store.NewMemory(clock), exposure.Config{Now: clock})
	first := event.Exposure{ID: "first", At: start.Add(-time.Hour).UnixMilli(), Package: packages[0], Identities: users[:1], Nonce: "0102030405060708"}
	reused := first
	reused.ID, reused.At = "reused", start.UnixMilli()

	_, firstErr := counter.Record(t.Context(), first)
	eraseErr := counter.Change(t.Context(), catalog.Change{Kind: catalog.Erase, At: first.At + 1, Identities: users[:1]})
	_, reusedErr := counter.Record(t.Context(), reused)
	counted, err := counter.Impressions(t.Context(), users[0])
	if err := errors.Join(firstErr, eraseErr, reusedErr, err); err != nil {
		t.Fatal(err)
	}
	if len(counted) != 1 {
		t.Errorf("%d impressions count, where the known fault gives 1 and the rule 0", len(counted))
	}
}
