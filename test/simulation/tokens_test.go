package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/capline/internal/testing/oracle"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

const tokenWindow = 300 * time.Second

// giveToken gives a new event a nonce of its own, or the nonce and the identities of an
// earlier event and a time on either side of that one's. Some also take the earlier one's id.
func (w *world) giveToken(e *event.Exposure) {
	e.Nonce = event.Nonce(fmt.Sprintf("%016x", len(w.told.Events)))
	if len(w.told.Events) == 0 {
		return
	}
	other := w.told.Events[w.IntN(len(w.told.Events))]
	if w.IntN(2) == 0 {
		if w.IntN(2) == 0 {
			e.ID = other.ID
		}
		return
	}
	apart := []time.Duration{0, time.Minute, tokenWindow, tokenWindow + time.Millisecond, time.Hour}[w.IntN(5)].Milliseconds()
	if e.At = other.At + apart; e.At > w.now.UnixMilli() || w.IntN(3) == 0 {
		e.At = other.At - apart
	}
	e.Nonce, e.Identities = other.Nonce, other.Identities
	if !slices.ContainsFunc(w.told.Events, func(o event.Exposure) bool { return o.ID == other.ID && o.Nonce == e.Nonce && o.Package == e.Package }) {
		e.ID = other.ID
	}
	for _, part := range w.exposures {
		w.committedBefore[len(w.told.Events)] = append(w.committedBefore[len(w.told.Events)], part.records[:part.committed]...)
	}
}

func (w *world) anyPlayWindow() policy.Window {
	if !w.nonces {
		return policy.Window{}
	}
	return []policy.Window{{}, {}, {Interval: 30, Unit: policy.Seconds}, {Interval: 2, Unit: policy.Hours}}[w.IntN(4)]
}

// reuses reports whether e came with first's token, after the window that first opened.
func (w *world) reuses(e, first event.Exposure) bool {
	window := cmp.Or(w.snapshot.PlayWindow(e.Package.Fingerprint(), e.At), tokenWindow)
	return e.Nonce != "" && e.Nonce == first.Nonce && e.At > first.At+window.Milliseconds()
}

// erased reports whether an erasure covers any of an event's identities.
func (w *world) erased(e event.Exposure) bool {
	return slices.ContainsFunc(e.Identities, func(key identity.Key) bool {
		upTo, erased := w.snapshot.ErasedUpTo(key)
		return erased && e.At <= upTo
	})
}

// expected returns the rule's cap state, but lets a reused token hold a cap too
// long, at most as long as if it counted, in the two cases that the manual tolerates:
// it was sent before the event that opened its window was committed, or that event was erased.
func (w *world) expected(stored oracle.State) oracle.State {
	lenient := oracle.World{Changes: w.told.Changes, Events: slices.Clone(w.told.Events)}
	for i, e := range w.told.Events {
		known := slices.ContainsFunc(w.committedBefore[i], func(first event.Exposure) bool { return w.reuses(e, first) })
		if slices.ContainsFunc(w.told.Events, func(first event.Exposure) bool { return w.reuses(e, first) && (!known || w.erased(first)) }) {
			lenient.Events[i].Nonce = event.Nonce(fmt.Sprintf("f%015x", i))
		}
	}
	state := w.told.CapState(w.now)
	for entry, longest := range lenient.CapState(w.now) {
		if state[entry] < stored[entry] && stored[entry] <= longest {
			state[entry] = stored[entry]
		}
	}
	return state
}
