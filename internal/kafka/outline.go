package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/stream"
)

// ErrCatalogRefused says that the broker does not let an Outline read the catalog.
var ErrCatalogRefused = errors.New("packages' play windows are not known, because this Kafka account lacks Read on the policy-changes topic")

const (
	// syncGap holds a flood of old tokens to 50 questions a second to the broker.
	syncGap = 20 * time.Millisecond
	// refusedRetry is how soon a right that is granted takes effect.
	refusedRetry = 30 * time.Second
)

// Outline is the part of the catalog that opening a pixel needs: the registered sellers, and
// packages' play windows. It keeps only a fingerprint and a version of any other package. Unlike a
// Catalog, it does not hold up a program's start. It is safe for concurrent use.
type Outline struct {
	cluster *Cluster
	refused atomic.Bool

	mu       sync.RWMutex
	revision catalog.Revision
	// at is when the last change took effect, in Unix milliseconds.
	at       int64
	sellers  map[seller.URL]struct{}
	packages map[catalog.Fingerprint]version
	policies map[policy.Label]version
	windows  map[catalog.Fingerprint]catalog.Eras
	// changed is closed, and replaced, when revision or refused changes.
	changed chan struct{}

	// syncing admits one question to the broker at a time, and guards syncedAt.
	syncing  *semaphore.Weighted
	syncedAt time.Time
	pace     *rate.Limiter
}

// Outline returns an empty outline, which Follow fills.
func (c *Cluster) Outline() *Outline {
	return &Outline{
		cluster: c, changed: make(chan struct{}), syncing: semaphore.NewWeighted(1), pace: rate.NewLimiter(rate.Every(syncGap), 1),
		sellers: map[seller.URL]struct{}{}, packages: map[catalog.Fingerprint]version{}, windows: map[catalog.Fingerprint]catalog.Eras{},
		policies: map[policy.Label]version{},
	}
}

// Follow reads the policy-changes topic until ctx ends. While the broker refuses that, it asks again now and then.
func (o *Outline) Follow(ctx context.Context) error {
	for {
		if err := o.read(ctx); !errors.Is(err, ErrCatalogRefused) {
			return err
		}
		if !o.refused.Swap(true) {
			o.cluster.log.Warn(ErrCatalogRefused.Error()+": counting goes on, and every token is held to the usual age limit",
				zap.String("topic", o.cluster.Name(stream.PolicyChanges)))
		}
		o.apply(nil, nil)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(refusedRetry):
		}
	}
}

func (o *Outline) read(ctx context.Context) error {
	start := kgo.NewOffset().AtStart()
	if o.revision > 0 { // Only this goroutine writes it.
		start = kgo.NewOffset().At(int64(o.revision))
	}
	from := map[string]map[int32]kgo.Offset{o.cluster.Name(stream.PolicyChanges): {0: start}}
	client, err := o.cluster.Client("", append(fetchOptions(), kgo.ConsumePartitions(from), kgo.FetchMaxPartitionBytes(256<<10))...)
	if err != nil {
		return err
	}
	defer client.Close()
	var decoder event.Decoder
	for ctx.Err() == nil {
		// A refusal comes at once, so this long without one shows the right to read an idle topic.
		const quiet = 5 * time.Second
		fetches := poll(ctx, client, quiet, 1024)
		if refused(fetches) {
			return ErrCatalogRefused
		}
		logFetchErrors(o.cluster.log, fetches)
		o.refused.Store(false)
		o.apply(&decoder, fetches.Records())
	}
	return nil
}

// apply takes in records, and wakes those who wait in Sync.
func (o *Outline) apply(decoder *event.Decoder, records []*kgo.Record) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range records {
		c, _ := ChangeOf(decoder, r) // The programs that act on changes report a bad one.
		o.revision = c.Revision
		named := subjectOf(&c)
		present := o.packages[named.pkg]
		if named.label != "" {
			present = o.policies[named.label]
		}
		if named != (subject{}) && !present.admits(&c) {
			continue
		}
		o.at = max(o.at, c.At)
		if c.Kind == catalog.PutPackage {
			o.put(&c.Package)
		}
		if named.label != "" {
			o.policies[named.label] = versionAfter(&c, r)
		} else if _, known := o.packages[named.pkg]; known {
			o.packages[named.pkg] = versionAfter(&c, r)
		}
	}
	close(o.changed)
	o.changed = make(chan struct{})
}

func (o *Outline) put(p *catalog.Package) {
	f, window := p.Fingerprint(), p.PlayWindow.Length()
	_, known := o.packages[f]
	o.packages[f], o.sellers[p.Seller] = 0, struct{}{}
	if window == o.playWindow(f, o.at) {
		return
	}
	if known && o.windows[f] == nil {
		o.windows[f] = catalog.Eras{{}} // Until now it had none.
	}
	o.windows[f] = append(o.windows[f], catalog.Era{From: o.at, PlayWindow: window})
}

func (o *Outline) playWindow(f catalog.Fingerprint, at int64) time.Duration {
	eras := o.windows[f]
	if eras == nil {
		return 0
	}
	return eras[eras.Index(at)].PlayWindow
}

// PlayWindow is a pixel.PlayWindows.
func (o *Outline) PlayWindow(pkg catalog.Ref, at time.Time) time.Duration {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.playWindow(pkg.Fingerprint(), at.UnixMilli())
}

// HasSeller reports whether a seller has ever had a registered package.
func (o *Outline) HasSeller(url seller.URL) bool {
	o.mu.RLock()
	defer o.mu.RUnlock()
	_, ok := o.sellers[url]
	return ok
}

// Refused reports whether the broker refused the last attempt to read.
func (o *Outline) Refused() bool { return o.refused.Load() }

// Sync returns once the outline holds every change that was on the topic at since, a
// moment that has passed. Callers that wait together share one question to the broker.
func (o *Outline) Sync(ctx context.Context, since time.Time) error {
	if o.Refused() {
		return ErrCatalogRefused
	}
	if err := o.syncing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer o.syncing.Release(1)
	if o.syncedAt.After(since) {
		return nil
	}
	if err := o.pace.Wait(ctx); err != nil {
		return err
	}
	asked, topic := time.Now(), o.cluster.Name(stream.PolicyChanges)
	ends, err := o.cluster.Admin().ListEndOffsets(ctx, topic)
	switch err = cmp.Or(err, ends.Error()); {
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return ErrCatalogRefused
	case err != nil:
		return fmt.Errorf("reading topic %s: %w", topic, err)
	}
	end, _ := ends.Lookup(topic, 0)
	if err := o.await(ctx, catalog.Revision(end.Offset)); err != nil {
		return err
	}
	o.syncedAt = asked
	return nil
}

func (o *Outline) await(ctx context.Context, revision catalog.Revision) error {
	for {
		o.mu.RLock()
		reached, changed := o.revision >= revision, o.changed
		o.mu.RUnlock()
		switch {
		case reached:
			return nil
		case o.Refused():
			return ErrCatalogRefused
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting for revision %d of the catalog: %w", revision, context.Cause(ctx))
		}
	}
}
