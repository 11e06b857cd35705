package backends

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/service/app"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/stream"
)

// sources says which topics cap state was made from. It is kept beside cap state,
// so that a program that was down while one was made again still finds out.
type sources struct {
	Catalog  kafka.CatalogID `json:"catalog"`
	CapFires kafka.TopicID   `json:"cap_fires"`
}

func sourcesNote(cluster *kafka.Cluster, caps store.Notes) store.Note[sources] {
	return store.Note[sources]{In: caps, Name: "sources:" + cluster.Name(stream.PolicyChanges), Version: 1}
}

// ErrOtherCatalog keeps programs from acting on a catalog that was lost and is not yet whole again, which would free everyone.
var ErrOtherCatalog = errors.New("was deleted and made again, so it lacks the catalog that cap state was made from: " +
	"restore the topic, or run `capline apply` with the whole catalog and then `capline reeval --all`")

// CheckCatalog returns ErrOtherCatalog if cap state was made from another catalog,
// unless this one has a policy and its last change is a repair.
func CheckCatalog(ctx context.Context, cluster *kafka.Cluster, feed *kafka.Catalog, caps store.Notes) error {
	stored, err := sourcesNote(cluster, caps).Load(ctx)
	if err != nil || stored.Catalog == "" || stored.Catalog == feed.ID() {
		return err
	}
	snapshot, err := feed.Sync(ctx)
	if err != nil || stored.Catalog == feed.ID() {
		return err
	}
	for range snapshot.Policies("") {
		if snapshot.Since(snapshot.Revision() - 1).Repair {
			return nil
		}
		break
	}
	return fmt.Errorf("topic %s %w", cluster.Name(stream.PolicyChanges), ErrOtherCatalog)
}

// UnderOwnCatalog holds a service back for as long as CheckCatalog fails, so that its
// program can still take the catalog in. From then on it keeps the sources up to date.
func (b *Backends) UnderOwnCatalog(service app.Service) app.Service {
	return &heldService{b: b, service: service}
}

type heldService struct {
	b       *Backends
	service app.Service
	held    atomic.Bool
}

const sourcesInterval = time.Second

func (h *heldService) Ready() error {
	if h.held.Load() {
		return nil
	}
	return h.service.Ready()
}

func (h *heldService) Run(ctx context.Context) error {
	for h.record(ctx) != nil {
		if !rest(ctx) {
			return nil
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for rest(ctx) {
			_ = h.record(ctx) // It is tried again, and the service reports an outage.
		}
	}()
	return h.service.Run(ctx)
}

// rest reports false when ctx has ended.
func rest(ctx context.Context) bool {
	select {
	case <-time.After(sourcesInterval):
		return true
	case <-ctx.Done():
		return false
	}
}

// record notes the present sources. If cap-fires was made again, it first asks
// for a repair, which makes up for the fires that were lost unread.
func (h *heldService) record(ctx context.Context) error {
	b := h.b
	err := CheckCatalog(ctx, b.Kafka, b.Catalog, b.CapStore)
	if held := errors.Is(err, ErrOtherCatalog); !h.held.Swap(held) && held {
		b.Log.Error("sweeps are held back", zap.Error(err))
	}
	if err != nil {
		return err
	}
	note, present := sourcesNote(b.Kafka, b.CapStore), sources{b.Catalog.ID(), b.Kafka.TopicID(stream.CapFires)}
	stored, err := note.Load(ctx)
	if err != nil || stored == present {
		return err
	}
	if stored.Catalog != "" && stored.CapFires != present.CapFires {
		b.Log.Warn("the cap-fires topic was made again, so all of cap state is repaired")
		if _, err := b.Catalog.Append(ctx, catalog.Change{Kind: catalog.Repair}); err != nil {
			return err
		}
	}
	const years = 100
	return note.Save(ctx, present, time.Now().AddDate(years, 0, 0))
}
