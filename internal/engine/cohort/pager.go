package cohort

import (
	"context"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
)

// pager lists a cohort's anchors in order, a page at a time.
type pager struct {
	*Cohort
	size int
	// rest has the anchors beyond the first page, once listed says that the index has been read.
	rest   overflow
	listed bool
}

// next returns the first distinct anchors after a key, in order, and whether there are more.
func (p *pager) next(ctx context.Context, after *identity.Key) (anchors []identity.Key, more bool, err error) {
	page := page{size: p.size, tidyAt: min(p.size, 1<<16), after: after, maxRank: p.maxRank, surplus: func(identity.Key) {}}
	switch {
	case !p.listed:
		p.listed, page.surplus = true, p.rest.add
		err = p.list(ctx, page.add)
	case p.rest.err != nil: // Where no file can be written, the index is read for each page.
		err = p.list(ctx, page.add)
	default:
		err = p.rest.list(*after, page.add, func() bool {
			if len(page.keys) > page.size {
				page.tidy()
			}
			return !page.full
		})
	}
	page.tidy()
	return page.keys, page.full, err
}

// page keeps the first of the anchors that it is given.
type page struct {
	size, tidyAt int
	after        *identity.Key
	maxRank      uint64
	// surplus gets those that are beyond the page.
	surplus func(identity.Key)

	keys []identity.Key
	full bool
	// ceiling is the last anchor, once the page is full.
	ceiling identity.Key
}

func (p *page) add(keys []identity.Key) {
	for _, key := range keys {
		switch {
		case logformat.Rank(key) > p.maxRank || p.after != nil && compare(key, *p.after) <= 0:
		case p.full && compare(key, p.ceiling) > 0:
			p.surplus(key)
		default:
			if p.keys = append(p.keys, key); len(p.keys) >= p.tidyAt {
				p.tidy()
			}
		}
	}
}

func (p *page) tidy() {
	slices.SortFunc(p.keys, compare)
	if p.keys = slices.Compact(p.keys); len(p.keys) > p.size {
		for _, key := range p.keys[p.size:] {
			p.surplus(key)
		}
		p.keys, p.full, p.ceiling = p.keys[:p.size], true, p.keys[p.size-1]
	}
	p.tidyAt = max(p.tidyAt, 2*len(p.keys))
}
