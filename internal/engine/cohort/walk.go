package cohort

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
)

// Position is how far a walk has come. The zero Position is its start.
type Position struct {
	// After is the last anchor that is done.
	After *identity.Key `json:"after,omitempty"`
	Done  int64         `json:"done"`
	// Total is an estimate until the last page of anchors has been listed.
	Total int64 `json:"total"`
}

// Options say how a cohort is walked. The zero value starts at the start, without a limit.
type Options struct {
	From Position
	// Rate is the most anchors a second, or zero for no limit.
	Rate int
	// Visitors is how many batches are in hand at once. Zero is one more than the cores, up to five.
	Visitors int
	// BatchSize and PageSize are in anchors. Zero is the default.
	BatchSize, PageSize int
	// Advanced, if set, is called whenever everything up to a position is done, and no visitor is running.
	Advanced func(ctx context.Context, p Position) error
}

const (
	defaultBatchSize = 1500
	// defaultPageSize is how many anchors are in memory at once: 32 MB, and twice
	// that while they are listed. The rest of a larger cohort waits in a file.
	defaultPageSize = 1 << 21
)

func (o *Options) fillDefaults() {
	o.Visitors = cmp.Or(o.Visitors, min(runtime.GOMAXPROCS(0), 4)+1)
	o.BatchSize = cmp.Or(o.BatchSize, defaultBatchSize)
	o.PageSize = cmp.Or(o.PageSize, defaultPageSize)
	if o.Rate > 0 { // Ten rounds a second or more, so that the load is even.
		o.BatchSize = max(1, min(o.BatchSize, o.Rate/10/o.Visitors))
	}
	if o.Advanced == nil {
		o.Advanced = func(context.Context, Position) error { return nil }
	}
}

// Visitor takes one batch at a time.
type Visitor func(ctx context.Context, batch *Batch) error

// Walk passes the whole cohort to visitors. It calls newVisitor once for each
// of Options.Visitors, so a visitor can keep state without locks.
func (c *Cohort) Walk(ctx context.Context, options Options, newVisitor func() Visitor) error {
	options.fillDefaults()
	visitors := make([]Visitor, options.Visitors)
	for i := range visitors {
		visitors[i] = newVisitor()
	}
	roundSize := options.Visitors * options.BatchSize
	limiter := rate.NewLimiter(cmp.Or(rate.Limit(options.Rate), rate.Inf), roundSize)

	position := options.From
	pages := &pager{Cohort: c, size: options.PageSize}
	defer pages.rest.close()
	for more := true; more; {
		page, full, err := pages.next(ctx, position.After)
		if err != nil {
			return err
		}
		more, position.Total = full, c.total(position.Done, page, full)
		if err := options.Advanced(ctx, position); err != nil {
			return err
		}
		for round := range slices.Chunk(page, roundSize) {
			if err := limiter.WaitN(ctx, len(round)); err != nil {
				return err
			}
			if err := c.visit(ctx, page, round, options.BatchSize, visitors); err != nil {
				return err
			}
			position.After, position.Done = new(round[len(round)-1]), position.Done+int64(len(round))
			if err := options.Advanced(ctx, position); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cohort) visit(ctx context.Context, page, round []identity.Key, batchSize int, visitors []Visitor) error {
	listed := func(key identity.Key) bool {
		_, found := slices.BinarySearchFunc(page, key, compare)
		return found
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, anchors := range slices.Collect(slices.Chunk(round, batchSize)) {
		group.Go(func() error {
			batch, err := c.read(ctx, anchors, listed)
			if err != nil {
				return err
			}
			return visitors[i](ctx, batch)
		})
	}
	return group.Wait()
}

// compare is the order of a walk. Ranks are uniform, so how far it has come shows how much is left.
func compare(a, b identity.Key) int {
	if order := cmp.Compare(logformat.Rank(a), logformat.Rank(b)); order != 0 {
		return order
	}
	return a.Compare(b)
}

func (c *Cohort) total(done int64, page []identity.Key, full bool) int64 {
	known := done + int64(len(page))
	if !full {
		return known
	}
	covered := max(float64(logformat.Rank(page[len(page)-1]))/float64(c.maxRank), 1e-6)
	return int64(float64(known) / covered)
}
