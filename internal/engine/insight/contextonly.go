package insight

import (
	"cmp"
	"context"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/catalog"
)

// distinctContextOnly passes on each of some packages' context-only impressions once, at the
// earliest of its times. A package with more than a page of them is read again for each further page.
func (r *Reader) distinctContextOnly(ctx context.Context, packages []catalog.Fingerprint, found func(logformat.Impression), progress Progress) error {
	// done holds, for each package that is not finished, the last impression that was looked at.
	done := map[catalog.Fingerprint]*logformat.Fact{}
	page := contextPage{size: r.config.ContextPage}
	var pkg catalog.Fingerprint
	var unfinished []catalog.Fingerprint
	flush := func() {
		page.tidy()
		previous := page.after
		for n, f := range page.seen {
			// One without a nonce adds nothing to one that has its id and a nonce, which sorts before it.
			if f.Nonce != 0 || previous == nil || previous.ID != f.ID {
				found(logformat.Impression{At: f.At, ID: f.ID, Package: pkg})
			}
			previous = &page.seen[n]
		}
		if page.upTo != nil {
			done[pkg], unfinished = page.upTo, append(unfinished, pkg)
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
				page.after, page.upTo, page.seen = done[pkg], nil, page.seen[:0]
			}
			page.add(i.Fact())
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

// contextPage keeps the earliest report of each of one package's first impressions, in the order of byIDAndNonce.
type contextPage struct {
	size int
	// The page holds what is after after, and up to upTo, which comes down as it fills. Nil is no bound.
	after, upTo *logformat.Fact
	seen        []logformat.Fact
}

func byIDAndNonce(a, b logformat.Fact) int {
	return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(b.Nonce, a.Nonce))
}

func (p *contextPage) add(f logformat.Fact) {
	if p.after != nil && byIDAndNonce(f, *p.after) <= 0 || p.upTo != nil && byIDAndNonce(f, *p.upTo) > 0 {
		return
	}
	if p.seen = append(p.seen, f); len(p.seen) >= 2*p.size {
		p.tidy()
	}
}

func (p *contextPage) tidy() {
	slices.SortFunc(p.seen, func(a, b logformat.Fact) int { return cmp.Or(byIDAndNonce(a, b), cmp.Compare(a.At, b.At)) })
	p.seen = slices.CompactFunc(p.seen, func(a, b logformat.Fact) bool { return byIDAndNonce(a, b) == 0 })
	if len(p.seen) > p.size {
		p.seen, p.upTo = p.seen[:p.size], new(p.seen[p.size-1])
	}
}
