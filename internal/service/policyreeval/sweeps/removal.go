package sweeps

import (
	"context"
	"time"

	"example.com/capline/internal/engine/logstore"
	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/stream"
)

const (
	// catchUpTimeout is a dozen of the workers' commits.
	catchUpTimeout = 3 * time.Second
	// countTimeout leaves a caller time to hear of its erasure before a proxy gives up.
	countTimeout = 10 * time.Second
)

// AwaitImpressions waits a little for the impressions that are on the topics now to reach the logs, and reports whether they have.
func (s *Service) AwaitImpressions(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	// In this order, since ingest turns pixels into exposures.
	return s.kafka.AwaitHandled(ctx, stream.Pixels, kafka.Ingest) == nil && s.kafka.AwaitHandled(ctx, stream.Exposures, kafka.ExposureWorker) == nil
}

// PlanErasure returns an erasure that covers every impression which is on the topics now,
// also one that its producer's clock has dated ahead of ours. The logs tell how far
// that is, once the workers have written them. caughtUp is what AwaitImpressions said.
//
// When ingest or the workers are behind or the logs cannot be read, it is not exact: the erasure
// then covers the furthest that an impression may be ahead, and its count may be low.
func (s *Service) PlanErasure(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key, caughtUp bool) (removal logstore.Removal, exact bool) {
	counting, stopCounting := context.WithTimeout(ctx, countTimeout)
	defer stopCounting()
	change := catalog.Change{Kind: catalog.Erase, Identities: keys}
	removal, unread := s.Logs.PlanRemoval(counting, snapshot, change)
	if caughtUp && unread == nil {
		return removal, true
	}
	change.UpTo = s.Logs.Now().Add(event.MaxAhead).UnixMilli()
	removal.Changes = []catalog.Change{change}
	return removal, false
}
