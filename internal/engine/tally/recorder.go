package tally

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/store"
)

const (
	flushDelay   = time.Second
	flushTimeout = 2 * time.Second
)

// Recorder adds figures up in memory, and writes them a second later, in the background.
// It is safe for concurrent use.
type Recorder struct {
	store     store.Counters
	retention policy.Retention
	log       *zap.Logger

	// flushing admits one flush at a time, and guards failing.
	flushing sync.Mutex
	failing  bool

	mu      sync.Mutex
	pending map[page]map[string]int64
	closed  bool
	// named holds the unregistered packages that each seller has been given a field for on namedOn.
	named   map[seller.URL]map[catalog.Ref]bool
	namedOn api.Date
}

// NewRecorder returns a recorder whose figures are kept for the retention.
func NewRecorder(s store.Counters, retention policy.Retention, log *zap.Logger) *Recorder {
	return &Recorder{store: s, retention: retention, log: log}
}

// Add adds to one of today's figures. name comes from SellerName.
func (r *Recorder) Add(name seller.URL, figure Figure, n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(page{DayOf(time.Now()), figures}, string(figure)+"\n"+string(name), n)
}

// NameUnregistered notes which package some Unregistered events were of. name is its seller's, from SellerName.
func (r *Recorder) NameUnregistered(name seller.URL, pkg catalog.Ref, n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := page{DayOf(time.Now()), packages}
	if name == api.UnknownSeller {
		p.sheet = strangers
	}
	if r.namedOn != p.day {
		r.named, r.namedOn = map[seller.URL]map[catalog.Ref]bool{}, p.day
	}
	if r.named[name] == nil {
		r.named[name] = map[catalog.Ref]bool{}
	}
	if named := r.named[name]; named[pkg] || len(named) < maxPackagesOfSeller {
		named[pkg] = true
		r.add(p, string(pkg.ID)+"\n"+string(pkg.Seller), n)
	}
}

func (r *Recorder) add(p page, field string, n int64) {
	if r.closed {
		return
	}
	if r.pending == nil {
		r.pending = map[page]map[string]int64{}
		time.AfterFunc(flushDelay, r.flush)
	}
	if r.pending[p] == nil {
		r.pending[p] = map[string]int64{}
	}
	r.pending[p][field] += n
}

// Close writes what is pending. Later figures are dropped.
func (r *Recorder) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.flush()
}

func (r *Recorder) flush() {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	pending := r.pending
	r.pending = nil
	r.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	var failure error
	for p, by := range pending {
		expireAt := time.Unix(0, 0).Add(time.Duration(p.day+1)*day + time.Duration(r.retention)).Unix()
		// One page at a time, so that only the one that failed is tried again.
		if err := r.store.Increment(ctx, []store.Increment{{Name: p.name(), By: by, MaxFields: maxFields[p.sheet], ExpireAt: expireAt}}); err != nil {
			failure = err
			r.putBack(p, by)
		}
	}
	if failure != nil && !r.failing {
		r.log.Warn("the figures by seller cannot be written, and wait in memory", zap.Error(failure))
	}
	r.failing = failure != nil
}

func (r *Recorder) putBack(p page, by map[string]int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for field, n := range by {
		r.add(p, field, n)
	}
}
