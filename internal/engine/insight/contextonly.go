package insight

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
)

// distinctContextOnly passes on each of some packages' context-only impressions
// once, with the earliest time that its id has in its package. A package with
// more than a page of them is read again for each further page.
func (r *Reader) distinctContextOnly(ctx context.Context, packages []catalog.Fingerprint, found func(logformat.Impression), progress Progress) error {
	// left holds, for each package that is not finished, the lowest id that has not been passed on.
	left := map[catalog.Fingerprint]logformat.ImpressionID{}
	page := idPage{size: r.config.ContextPage}
	var pkg catalog.Fingerprint
	var unfinished []catalog.Fingerprint
	flush := func() {
		page.tidy()
		for _, s := range page.seen {
			found(logformat.Impression{At: s.at, ID: s.id, Package: pkg})
		}
		if page.last < math.MaxUint64 {
			left[pkg], unfinished = page.last+1, append(unfinished, pkg)
		}
		progress(0, 0)
	}
	for ; len(packages) > 0; packages, unfinished = unfinished, nil {
		started := false
		err := r.logs.ContextOnly(ctx, packages, func(i logformat.Impression) {
			if !started || i.Package != pkg {
				if started {
					flush()
				}
				started, pkg = true, i.Package
				page.reset(left[pkg])
			}
			page.add(sighting{i.ID, i.At})
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if started {
			flush()
		}
	}
	return nil
}

type sighting struct {
	id logformat.ImpressionID
	at int64
}

// idPage keeps the earliest sighting of each of the lowest ids from first on.
type idPage struct {
	size int
	// last comes down as the page fills.
	first, last logformat.ImpressionID
	seen        []sighting
}

func (p *idPage) reset(first logformat.ImpressionID) {
	p.first, p.last, p.seen = first, math.MaxUint64, p.seen[:0]
}

func (p *idPage) add(s sighting) {
	if s.id < p.first || s.id > p.last {
		return
	}
	if p.seen = append(p.seen, s); len(p.seen) >= 2*p.size {
		p.tidy()
	}
}

func (p *idPage) tidy() {
	slices.SortFunc(p.seen, func(a, b sighting) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.at, b.at)) })
	if p.seen = slices.CompactFunc(p.seen, func(a, b sighting) bool { return a.id == b.id }); len(p.seen) > p.size {
		p.seen, p.last = p.seen[:p.size], p.seen[p.size-1].id
	}
}
