// Package offer decides which packages an answer of Identity Match may offer under
// policies with "per: individuals" or "strict". It counts the logs for each request,
// only ever withholds, and leaves cap state as it is.
//
// Under a strict policy an answer holds what it offers, until the pixels with its token
// are in the logs or the hold ends. It writes its hold first and reads the others
// afterwards, so that of any answers that race, the last to write sees all the rest.
package offer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"example.com/capline/internal/engine/evaluate"
	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// DefaultHold is a minute longer than the default serve window.
const DefaultHold = 2 * time.Minute

// MaxHold bounds how far back an answer must look for the pixels of others' holds.
const MaxHold = 24 * time.Hour

// Config is an Offerer's settings. Its zero value is the defaults.
type Config struct {
	// Hold is how long an answer holds what it offered.
	Hold time.Duration
	// IntN and Sleep are rand.IntN and time.Sleep when nil.
	IntN  func(n int) int
	Sleep func(time.Duration)
}

// Offerer is safe for concurrent use, also by many processes.
type Offerer struct {
	config     Config
	logs       *logstore.Logs
	holds      Store
	counted    countedLabels
	evaluators sync.Pool
}

// New returns an offerer that counts some logs, and keeps holds in a store.
func New(config Config, logs *logstore.Logs, holds Store) *Offerer {
	config.Hold = cmp.Or(config.Hold, DefaultHold)
	if config.IntN == nil {
		config.IntN = rand.IntN
	}
	if config.Sleep == nil {
		config.Sleep = time.Sleep
	}
	return &Offerer{config: config, logs: logs, holds: holds, evaluators: sync.Pool{New: func() any { return new(evaluate.Evaluator) }}}
}

// Request is one request to Identity Match.
type Request struct {
	Identities []identity.Key
	// Packages are one seller's that cap state allows.
	Packages []catalog.Ref
	// Nonce is that of the answer's token.
	Nonce event.Nonce
}

// Offer returns those of the request's packages that may be offered, in their order.
// After an error it returns those that could be decided without what has failed.
func (o *Offerer) Offer(ctx context.Context, snapshot *catalog.Snapshot, r Request) ([]catalog.Ref, error) {
	counted := o.counted.among(snapshot, r.Packages)
	if len(counted) == 0 {
		return r.Packages, nil
	}
	chosen, err := o.choose(ctx, snapshot, r, counted)
	return without(r.Packages, counted, chosen), err
}

// Counts reports whether any of one seller's packages needs logs or holds.
func (o *Offerer) Counts(snapshot *catalog.Snapshot, packages []catalog.Ref) bool {
	return len(o.counted.among(snapshot, packages)) > 0
}

// Uncounted returns those of one seller's packages that need neither logs nor holds.
func (o *Offerer) Uncounted(snapshot *catalog.Snapshot, packages []catalog.Ref) []catalog.Ref {
	return without(packages, o.counted.among(snapshot, packages), nil)
}

// without returns the packages less the counted ones that were not chosen.
func without(packages []catalog.Ref, counted, chosen []candidate) []catalog.Ref {
	if len(chosen) == len(counted) {
		return packages
	}
	withheld := make([]bool, len(packages))
	for _, c := range counted {
		withheld[c.index] = true
	}
	for _, c := range chosen {
		withheld[c.index] = false
	}
	offered := make([]catalog.Ref, 0, len(packages)-len(counted)+len(chosen))
	for i, p := range packages {
		if !withheld[i] {
			offered = append(offered, p)
		}
	}
	return offered
}

// limit is how one label limits an answer.
type limit struct {
	*evaluate.Usage
	strict bool
	// keys is the identities whose impressions and holds count.
	keys []identity.Key
}

var errUnreadable = errors.New("one that the request needs is damaged")

func (o *Offerer) choose(ctx context.Context, snapshot *catalog.Snapshot, r Request, counted []candidate) ([]candidate, error) {
	// Taken before the logs are read: a hold that ends later may have pixels that they lack.
	now := o.logs.Now()
	limits, person, err := o.count(ctx, snapshot, r.Identities, counted, now)
	if err != nil {
		return nil, fmt.Errorf("exposure logs: %w", err)
	}
	counted = slices.DeleteFunc(slices.Clone(counted), func(c candidate) bool {
		return slices.ContainsFunc(c.labels, func(label policy.Label) bool { return limits[label].Left(0) == 0 })
	})
	isStrict := func(c candidate) bool {
		return slices.ContainsFunc(c.labels, func(label policy.Label) bool { return limits[label].strict })
	}
	if !slices.ContainsFunc(counted, isStrict) {
		return counted, nil
	}
	for i := range counted { // Shuffled, so that each is as likely to fit as another.
		j := o.config.IntN(i + 1)
		counted[i], counted[j] = counted[j], counted[i]
	}
	a := answer{Offerer: o, limits: limits, own: r.Identities, person: person, now: now, nonce: logformat.HashNonce(r.Nonce)}
	chosen, err := a.chooseAndHold(ctx, counted)
	if err != nil {
		return slices.DeleteFunc(counted, isStrict), fmt.Errorf("holds: %w", err)
	}
	return chosen, nil
}

// count reads the logs, and returns each label's limit and all identities that any of them covers, the request's first.
func (o *Offerer) count(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key, counted []candidate, now time.Time) (map[policy.Label]limit, []identity.Key, error) {
	limits := map[policy.Label]limit{}
	var perIdentity, perPerson []policy.Label
	for _, c := range counted {
		for _, label := range c.labels {
			if _, known := limits[label]; known {
				continue
			}
			p := snapshot.Rule(label).Policy()
			if limits[label] = (limit{strict: p.Strict}); p.Per == policy.Individuals {
				perPerson = append(perPerson, label)
			} else {
				perIdentity = append(perIdentity, label)
			}
		}
	}
	history, person, err := o.read(ctx, snapshot, keys, len(perPerson) > 0)
	if err != nil {
		return nil, nil, err
	}
	evaluator := o.evaluators.Get().(*evaluate.Evaluator)
	defer o.evaluators.Put(evaluator)
	evaluator.Use(snapshot)
	add := func(labels []policy.Label, keys []identity.Key) {
		if len(labels) == 0 {
			return
		}
		for label, usage := range evaluator.Usage(history, keys, labels, now, o.config.Hold, MaxHold) {
			limits[label] = limit{usage, limits[label].strict, keys}
		}
	}
	add(perIdentity, keys)
	add(perPerson, person)
	return limits, person, nil
}

func (o *Offerer) read(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key, linked bool) (history *logformat.History, person []identity.Key, err error) {
	read := o.logs.ReadOwn
	if linked {
		read = o.logs.Read
	}
	if history, err = read(ctx, snapshot, keys); err != nil {
		return nil, nil, err
	}
	if person = keys; linked {
		person = history.Person(keys...)
	}
	if slices.ContainsFunc(person, history.Unreadable) {
		return nil, nil, errUnreadable
	}
	return history, person, nil
}
