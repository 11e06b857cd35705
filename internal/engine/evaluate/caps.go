package evaluate

import (
	"cmp"
	"iter"
	"slices"

	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Caps is the caps of some identities. Each has at most one for a label, in the labels' order.
type Caps struct {
	capped []capped
	byKey  map[identity.Key]int
}

type capped struct {
	key     identity.Key
	caps    []policy.Cap
	restsOn identity.Signature
}

// Of returns one identity's caps.
func (c Caps) Of(key identity.Key) []policy.Cap {
	if n, ok := c.byKey[key]; ok {
		return c.capped[n].caps
	}
	return nil
}

// RestsOn stands for the identities whose logs gave one identity's caps.
func (c Caps) RestsOn(key identity.Key) identity.Signature {
	if n, ok := c.byKey[key]; ok {
		return c.capped[n].restsOn
	}
	return 0
}

// All yields each identity that has a cap, in an order that follows from the logs alone.
func (c Caps) All() iter.Seq2[identity.Key, []policy.Cap] {
	return func(yield func(identity.Key, []policy.Cap) bool) {
		for _, one := range c.capped {
			if !yield(one.key, one.caps) {
				return
			}
		}
	}
}

// raise caps each of some identities at least as long as caps say. It reorders caps, and does not keep it.
func (c *Caps) raise(identities identity.Set, caps []policy.Cap) {
	if len(caps) == 0 {
		return
	}
	if c.byKey == nil {
		c.byKey = map[identity.Key]int{}
	}
	slices.SortFunc(caps, byLabel)
	signature := identities.Signature()
	for key := range identities.All() {
		n, known := c.byKey[key]
		if !known {
			c.byKey[key], c.capped = len(c.capped), append(c.capped, capped{key, slices.Clone(caps), signature})
			continue
		}
		c.capped[n].restsOn |= signature
		held := &c.capped[n].caps
		for _, one := range caps {
			if i, found := slices.BinarySearchFunc(*held, one, byLabel); found {
				(*held)[i].Until = max((*held)[i].Until, one.Until)
			} else {
				*held = slices.Insert(*held, i, one)
			}
		}
	}
}

func byLabel(a, b policy.Cap) int { return cmp.Compare(a.Label, b.Label) }
