// Package cohort reads the logs of everyone whom some labels concern, in
// batches and in bounded memory. Sweeps, previews and reports all read through it.
//
// A cohort is listed by its anchors (see logformat.Anchor). A user has one
// anchor, or a few if their identities come and go, so anchors are what
// progress counts as users.
package cohort

import (
	"context"
	"iter"
	"maps"
	"math"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/internal/engine/logstore"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Cohort is the identities that have impressions of some packages, or all of them.
type Cohort struct {
	logs     *logstore.Logs
	snapshot *catalog.Snapshot
	// packages is nil for everyone.
	packages map[catalog.Fingerprint]bool
	// altered has packages whose impressions count otherwise than they did, from a time in Unix milliseconds on.
	altered map[catalog.Fingerprint]int64
	// caps is set only for everyone.
	caps *capstate.State
	// maxRank is the highest logformat.Rank of an anchor that is read.
	maxRank uint64
}

// Labelled returns the identities with an impression of any package that has or had one of the labels.
func Labelled(logs *logstore.Logs, snapshot *catalog.Snapshot, labels ...policy.Label) *Cohort {
	c := &Cohort{logs: logs, snapshot: snapshot, packages: map[catalog.Fingerprint]bool{}, maxRank: math.MaxUint64}
	for _, label := range labels {
		for f := range snapshot.EverLabelled(label) {
			c.packages[f] = true
		}
	}
	return c
}

// Everyone returns all identities that have a log or cap state. Listing it scans the stores.
func Everyone(logs *logstore.Logs, caps *capstate.State, snapshot *catalog.Snapshot) *Cohort {
	return &Cohort{logs: logs, snapshot: snapshot, caps: caps, maxRank: math.MaxUint64}
}

// Packages lists a Labelled cohort's packages.
func (c *Cohort) Packages() []catalog.Fingerprint { return slices.Sorted(maps.Keys(c.packages)) }

// CheapSample is the largest sample that reads only its own share of the index.
const CheapSample = float64(logstore.SampleRank) / (1 << 64)

// Sample returns the part of a Labelled cohort in which each anchor is with
// the given chance, independently. Batch.Owned then has each identity with that chance.
func (c *Cohort) Sample(fraction float64) *Cohort {
	sample := *c
	if fraction < 1 {
		sample.maxRank = max(1, uint64(fraction*(1<<64))) - 1
	}
	return &sample
}

// list passes on the anchors, with repeats.
func (c *Cohort) list(ctx context.Context, found func([]identity.Key)) error {
	if c.packages == nil {
		if err := c.logs.Scan(ctx, found); err != nil {
			return err
		}
		return c.caps.Scan(ctx, found)
	}
	if err := c.listAltered(ctx, found); err != nil {
		return err
	}
	listing, err := c.logs.Anchors(ctx, c.Packages(), c.maxRank < logstore.SampleRank)
	if err != nil {
		return err
	}
	return listing.Keys(ctx, found)
}

// Batch is some of a cohort, with the history that decides their caps.
type Batch struct {
	History *logformat.History
	// Identities holds, over a whole walk, each of the cohort at least once,
	// whatever is written meanwhile. A few come twice.
	Identities []identity.Key

	cohort  *Cohort
	anchors []identity.Key
	// reached is every identity that the anchors' logs name, themselves included.
	reached []identity.Key
}

func (c *Cohort) read(ctx context.Context, anchors []identity.Key, listed func(identity.Key) bool) (*Batch, error) {
	history, err := c.logs.Read(ctx, c.snapshot, anchors)
	if err != nil {
		return nil, err
	}
	b := &Batch{History: history, Identities: slices.Clone(anchors), cohort: c, anchors: anchors, reached: anchors}
	if c.packages == nil { // Everyone is an anchor.
		return b, nil
	}
	seen := make(map[identity.Key]bool, 3*len(anchors))
	for _, key := range anchors {
		seen[key] = true
	}
	b.reached = slices.Clone(anchors)
	reach := func(set identity.Set) {
		for key := range set.All() {
			if seen[key] {
				continue
			}
			// One that is listed itself has its own turn.
			if seen[key], b.reached = true, append(b.reached, key); !listed(key) {
				b.Identities = append(b.Identities, key)
			}
		}
	}
	for _, anchor := range anchors {
		var last identity.Set
		// One that counts no longer may have capped its identities while it did.
		for i := range history.Logs[anchor].All() {
			if i.Identities != last && c.packages[i.Package] {
				last = i.Identities
				reach(last)
			}
		}
		c.reachAltered(history, anchor, reach)
	}
	return b, c.logs.Extend(ctx, c.snapshot, history, b.reached[len(anchors):])
}

// Anchors returns the batch's anchors, which are in no other batch. The history
// decides the caps of every identity on their impressions of the cohort's packages.
func (b *Batch) Anchors() []identity.Key { return b.anchors }

// HasAnchor reports whether a key is among Anchors.
func (b *Batch) HasAnchor(key identity.Key) bool {
	_, found := slices.BinarySearchFunc(b.anchors, key, compare)
	return found
}

// InCohort reports whether an identity, whose log the history has, is one of a Labelled cohort.
func (b *Batch) InCohort(key identity.Key) bool {
	for i := range b.History.Impressions(key) {
		if b.cohort.packages[i.Package] {
			return true
		}
	}
	return false
}

// Owned yields the identities of a Labelled cohort that belong to this batch and
// to no other, each with its lowest anchor, which is in the batch. It is for counting;
// an identity that gains an impression during the walk may be missed or repeated.
func (b *Batch) Owned() iter.Seq2[identity.Key, identity.Key] {
	return func(yield func(key, anchor identity.Key) bool) {
		for _, key := range b.reached {
			var lowest identity.Key
			found := false
			for i := range b.History.Impressions(key) {
				if anchor := logformat.Anchor(i.Identities); b.cohort.packages[i.Package] && (!found || anchor.Compare(lowest) < 0) {
					lowest, found = anchor, true
				}
			}
			if found && b.HasAnchor(lowest) && !yield(key, lowest) {
				return
			}
		}
	}
}
