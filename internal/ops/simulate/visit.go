package simulate

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/pkg/catalog"
)

// ad is a package that a seller serves. offered says that Identity Match allowed it.
type ad struct {
	id      catalog.PackageID
	offered bool
}

// outcome is how a visit went. A request that was not made, or failed, has no time.
type outcome struct {
	visit
	ads   []ad
	token []trustedmatch.Chunk

	match  time.Duration
	pixels []time.Duration
	err    error
}

// playArrival plays one user's visits, for as long as mayVisit allows, and reports whether it allowed all.
// Every seller asks before any fires a pixel, as they may within one serve window.
func (s *Simulation) playArrival(ctx context.Context, mayVisit func() bool, slowPixels *sync.WaitGroup) bool {
	visits := s.randomArrival()
	var asked []outcome
	for len(asked) < len(visits) && mayVisit() {
		asked = append(asked, s.ask(ctx, visits[len(asked)]))
	}
	for _, o := range asked {
		if o.delay == 0 || len(o.ads) == 0 {
			s.tally.addVisit(s.fire(ctx, o))
			continue
		}
		slowPixels.Go(func() {
			time.Sleep(o.delay)
			s.tally.addVisit(s.fire(ctx, o))
		})
	}
	return len(asked) == len(visits)
}

// ask fills a visit's slots from one answer, with each package at most once, as the protocol allows.
func (s *Simulation) ask(ctx context.Context, v visit) outcome {
	o := outcome{visit: v}
	var answer trustedmatch.Response
	if len(v.identities) > 0 {
		began := time.Now()
		if answer, o.err = s.Visitor.Match(ctx, v.url, v.identities, v.packages...); o.err != nil {
			return o
		}
		o.match, o.token = time.Since(began), answer.Chunks
	}
	for _, i := range rand.Perm(len(v.packages)) {
		offered := slices.Contains(answer.Eligible, v.packages[i])
		if len(o.ads) < v.slots && (offered || v.ignores || len(v.identities) == 0) {
			o.ads = append(o.ads, ad{v.packages[i], offered})
		}
	}
	s.ledger.add(v, o.ads, time.Now())
	return o
}

func (s *Simulation) fire(ctx context.Context, o outcome) outcome {
	for i := 0; i < len(o.ads) && o.err == nil; i++ {
		ref, id, began := catalog.Ref{Seller: o.url, ID: o.ads[i].id}, uuid.NewString(), time.Now()
		if o.err = s.Visitor.Fire(ctx, ref, id, o.token); o.err != nil {
			break
		}
		if o.pixels = append(o.pixels, time.Since(began)); o.retried {
			o.err = s.Visitor.Fire(ctx, ref, id, o.token)
		}
	}
	return o
}
