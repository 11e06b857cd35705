package offer

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/store"
)

// answer is one answer under strict policies, while it takes its holds.
type answer struct {
	*Offerer
	limits map[policy.Label]limit
	// own is the request's identities, and person is those and then the linked ones.
	own, person []identity.Key
	nonce       logformat.NonceHash
	now         time.Time

	// stored has the holds of each of person, as last read.
	stored [][]byte
	// held is what the answer holds of each label, as of its revision.
	held     map[policy.Label]int
	revision uint16
}

// Answers that race may all see each other, and all give way. So one that has given
// way tries again, after a random pause of about as long as a try takes.
const (
	tries    = 4
	maxPause = 2 * time.Millisecond
)

func (a *answer) chooseAndHold(ctx context.Context, candidates []candidate) (chosen []candidate, err error) {
	for try := range tries {
		if try > 0 {
			a.config.Sleep(time.Duration(a.config.IntN(int(maxPause))))
		}
		wanted, err := a.readAndFit(ctx, candidates)
		if err != nil || len(wanted) <= len(chosen) {
			return chosen, err // What an earlier try chose is still held.
		}
		exact, err := a.hold(ctx, wanted)
		if err != nil {
			return nil, err
		}
		if exact && len(a.person) == len(a.own) { // Nobody else has written since the read.
			return wanted, nil
		}
		if chosen, err = a.readAndFit(ctx, wanted); err != nil || len(chosen) == len(wanted) {
			return chosen, err
		}
		if _, err := a.hold(ctx, chosen); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

// readAndFit reads the holds, and takes the candidates in turn for which each strict label has an impression left.
func (a *answer) readAndFit(ctx context.Context, candidates []candidate) (fitting []candidate, err error) {
	if a.stored, err = a.holds.Get(ctx, identity.Names(holdPrefix, a.person)); err != nil {
		return nil, err
	}
	left, err := a.left()
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		if !slices.ContainsFunc(c.labels, func(label policy.Label) bool { return left[label] == 0 }) {
			fitting = append(fitting, c)
			for _, label := range c.labels {
				left[label]--
			}
		}
	}
	return fitting, nil
}

// left returns how many packages of each label fit beside what other answers hold.
func (a *answer) left() (map[policy.Label]int, error) {
	// A limit covers the request's identities or the whole person, which the number of its keys tells.
	byKeys := map[int]map[labelHash][]hold{}
	left := make(map[policy.Label]int, len(a.limits))
	for label, l := range a.limits {
		if !l.strict {
			left[label] = policy.Unlimited
			continue
		}
		if byKeys[len(l.keys)] == nil {
			others, err := a.othersHolds(a.stored[:len(l.keys)])
			if err != nil {
				return nil, err
			}
			byKeys[len(l.keys)] = others
		}
		toCome := 0
		for _, h := range byKeys[len(l.keys)][hashOf(label)] {
			toCome += max(0, int(h.offered)-l.ByNonce[h.nonce])
		}
		left[label] = l.Left(toCome)
	}
	return left, nil
}

func (a *answer) othersHolds(stored [][]byte) (map[labelHash][]hold, error) {
	all := holds{}
	for _, data := range stored {
		if err := all.add(data, a.now.Unix()); err != nil {
			return nil, err
		}
	}
	byLabel := map[labelHash][]hold{}
	for _, h := range all {
		if h.nonce != a.nonce {
			byLabel[h.label] = append(byLabel[h.label], h)
		}
	}
	return byLabel, nil
}

// hold makes the answer hold exactly some candidates, under each of the request's identities.
// It reports whether those identities' holds were still as they had last been read.
func (a *answer) hold(ctx context.Context, chosen []candidate) (exact bool, err error) {
	held := map[policy.Label]int{}
	for label := range a.held {
		held[label] = 0
	}
	for _, c := range chosen {
		for _, label := range c.labels {
			if a.limits[label].strict {
				held[label]++
			}
		}
	}
	a.held = held
	a.revision++
	var added []hold
	for _, label := range slices.Sorted(maps.Keys(held)) {
		endsAt := a.now.Add(a.config.Hold + time.Second - 1).Unix()
		added = append(added, hold{holdID{a.nonce, hashOf(label)}, uint32(endsAt), uint16(min(held[label], math.MaxUint16)), a.revision})
	}
	if len(added) == 0 {
		return true, nil
	}
	updates := make([]store.Update, len(a.own))
	for i, name := range identity.Names(holdPrefix, a.own) {
		updates[i] = addHolds(name, a.stored[i], added, a.now.Unix())
	}
	each, err := a.holds.Update(ctx, updates)
	return !slices.Contains(each, false), err
}
