package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/zeebo/xxh3"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

// Catalog follows the policy-changes topic, which is the only source of truth
// for policies and packages. It is safe for concurrent use.
type Catalog struct {
	cluster *Cluster
	client  *kgo.Client
	latest  atomic.Pointer[published]
	stopped chan struct{}
	reading *semaphore.Weighted
	id      atomic.Pointer[CatalogID]

	mu         sync.RWMutex
	steps      []step
	lastChange map[subject]catalog.Revision
}

type published struct {
	snapshot *catalog.Snapshot
	// superseded is closed once there is a newer snapshot.
	superseded chan struct{}
}

// Catalog checks the policy-changes topic, reads all of it, and follows it until Close.
func (c *Cluster) Catalog(ctx context.Context) (*Catalog, error) {
	if err := c.CheckTopics(ctx, stream.PolicyChanges); err != nil {
		return nil, err
	}
	from := map[string]map[int32]kgo.Offset{c.Name(stream.PolicyChanges): {0: kgo.NewOffset().AtStart()}}
	client, err := c.Client("", append(fetchOptions(), kgo.ConsumePartitions(from),
		// Changes are small and compress well: this is tens of thousands of them.
		kgo.FetchMaxPartitionBytes(1<<20))...)
	if err != nil {
		return nil, err
	}
	feed := &Catalog{cluster: c, client: client, stopped: make(chan struct{}), reading: semaphore.NewWeighted(1), lastChange: map[subject]catalog.Revision{}}
	feed.latest.Store(&published{&catalog.Snapshot{}, make(chan struct{})})
	go feed.follow(context.WithoutCancel(ctx))
	if _, err := feed.Sync(ctx); err != nil {
		feed.Close()
		return nil, err
	}
	return feed, nil
}

// Close stops following the topic.
func (c *Catalog) Close() {
	c.client.Close()
	<-c.stopped
}

func (c *Catalog) follow(ctx context.Context) {
	defer close(c.stopped)
	var decoder event.Decoder
	for {
		fetches := c.client.PollRecords(ctx, 1024)
		if fetches.IsClientClosed() {
			return
		}
		logFetchErrors(c.cluster.log, fetches)
		changes := make([]catalog.Change, 0, fetches.NumRecords())
		for r := range fetches.RecordsAll() {
			if c.id.Load() == nil {
				c.id.Store(new(CatalogID(strconv.FormatUint(xxh3.Hash(r.Value), 16))))
			}
			change, err := ChangeOf(&decoder, r)
			if err != nil {
				c.cluster.log.Error("a record of the catalog's topic is not a change, and has no effect", zap.Int64("offset", r.Offset), zap.Error(err))
			}
			c.note(&change, r)
			changes = append(changes, change)
		}
		if old := c.latest.Load(); len(changes) > 0 {
			c.latest.Store(&published{old.snapshot.Apply(changes...), make(chan struct{})})
			close(old.superseded)
		}
	}
}

// ChangeOf reads a record of the policy-changes topic. A record that is not a
// change gives one without a Kind, which takes up its revision. It does not check the change's If.
func ChangeOf(decoder *event.Decoder, r *kgo.Record) (change catalog.Change, err error) {
	if !r.Attrs.IsControl() {
		if change, err = decoder.Change(r.Value, FormatOf(r)); err != nil {
			change = catalog.Change{}
		}
	}
	change.Revision = catalog.Revision(r.Offset + 1)
	// No change takes effect before its predecessor, so a date far in the future would hold back all later ones.
	change.At = min(change.At, r.Timestamp.Add(event.MaxClockSkew).UnixMilli())
	return change, err
}

// CatalogID tells one catalog from another. It is a hash of the first change, which has
// its time in it. So a copy of the topic, in a backup or another cluster, has the same.
type CatalogID string

// ID is empty while the catalog is.
func (c *Catalog) ID() CatalogID { return *cmp.Or(c.id.Load(), new(CatalogID)) }

// Snapshot returns the newest catalog that has arrived, without waiting.
func (c *Catalog) Snapshot() *catalog.Snapshot { return c.latest.Load().snapshot }

// Await returns a snapshot that holds the given revision, once there is one.
func (c *Catalog) Await(ctx context.Context, revision catalog.Revision) (*catalog.Snapshot, error) {
	for {
		latest := c.latest.Load()
		if latest.snapshot.Revision() >= revision {
			return latest.snapshot, nil
		}
		select {
		case <-latest.superseded:
		case <-c.stopped:
			return nil, kgo.ErrClientClosed
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for revision %d of the catalog: %w", revision, context.Cause(ctx))
		}
	}
}

// Sync returns a snapshot that holds every change that was on the topic when it was called.
func (c *Catalog) Sync(ctx context.Context) (*catalog.Snapshot, error) {
	known := c.Snapshot().Revision()
	end, err := c.end(ctx)
	if err == nil && end < known {
		err = fmt.Errorf("it ends at %d, before revision %d: it was truncated or made anew, so restart this program", end, known)
	}
	if err != nil {
		return nil, fmt.Errorf("reading topic %s: %w", c.cluster.Name(stream.PolicyChanges), err)
	}
	return c.Await(ctx, end)
}

// end asks for the topic's end in one round trip. kadm would first ask for its metadata.
func (c *Catalog) end(ctx context.Context) (catalog.Revision, error) {
	const latest = -1
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Timestamp = latest
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{
		Topic:      c.cluster.Name(stream.PolicyChanges),
		Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition},
	}}
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return 0, errors.New("the broker did not list its offsets")
	}
	listed := response.Topics[0].Partitions[0]
	return catalog.Revision(listed.Offset), kerr.ErrorForCode(listed.ErrorCode)
}

// Append puts changes on the topic, in order, dated now unless they have a
// time. It returns the revision of the last, which Snapshot then holds. The
// caller checks them first, with catalog.Snapshot.Check. After an error, any
// number of the first ones may have been made.
func (c *Catalog) Append(ctx context.Context, changes ...catalog.Change) (catalog.Revision, error) {
	revision, _, err := c.AppendIf(ctx, changes...)
	return revision, err
}

// AppendIf is Append for changes that may have an If. It also returns the indexes of those that were refused.
func (c *Catalog) AppendIf(ctx context.Context, changes ...catalog.Change) (revision catalog.Revision, refused []int, err error) {
	if len(changes) == 0 {
		return c.Snapshot().Revision(), nil, nil
	}
	now := time.Now().UnixMilli()
	records := make([]*kgo.Record, len(changes))
	for i, change := range changes {
		if change.At == 0 {
			change.At = now
		}
		records[i] = &kgo.Record{Value: event.AppendChange(nil, change)}
	}
	if err := c.cluster.PublisherOn(c.client).Publish(ctx, stream.PolicyChanges, records...); err != nil {
		return 0, nil, err
	}
	revision = catalog.Revision(records[len(records)-1].Offset + 1)
	if _, err := c.Await(ctx, revision); err != nil {
		return revision, nil, err
	}
	steps := c.stepsSoFar()
	for i, r := range records {
		if steps[r.Offset].refused {
			refused = append(refused, i)
		}
	}
	return revision, refused, nil
}
