package logstore

import (
	"context"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
)

// part names what a long log has beside its head: see logformat.Stored.
type part string

const (
	sealedPart  part = "}:sealed"
	summaryPart part = "}:summary"
)

// The braces put a log's parts in its head's slot of a cluster, so that a failover cannot keep one write and lose an earlier one.
const partPrefix = "{" + logPrefix

func (p part) of(key identity.Key) string { return partPrefix + key.String() + string(p) }

// Names returns the names of some identities' logs in the store.
func Names(keys []identity.Key) []string { return identity.Names(logPrefix, keys) }

// fetched is one log, as far as it has been read.
type fetched struct {
	logformat.Stored
	owner identity.Key
	// name is the head's.
	name string
	// summary is the last that was read, whether it stands in or not.
	summary *logformat.Summary
	// summaryBytes is what its key held then.
	summaryBytes []byte
}

func newFetched(keys []identity.Key) []fetched {
	logs := make([]fetched, len(keys))
	for i, name := range Names(keys) {
		logs[i].owner, logs[i].name = keys[i], name
	}
	return logs
}

// get reads one string of each log that name gives a name for.
func (l *Logs) get(ctx context.Context, logs []fetched, name func(i int) string, found func(log *fetched, value []byte)) error {
	var names []string
	var chosen []int
	for i := range logs {
		if n := name(i); n != "" {
			names, chosen = append(names, n), append(chosen, i)
		}
	}
	if len(names) == 0 {
		return nil
	}
	values, err := l.store.Get(ctx, names)
	for i := 0; err == nil && i < len(values); i++ {
		found(&logs[chosen[i]], values[i])
	}
	return err
}

func (l *Logs) fetchHeads(ctx context.Context, logs []fetched) error {
	return l.get(ctx, logs, func(i int) string { return logs[i].name }, func(log *fetched, head []byte) { log.Stored = logformat.Stored{Head: head} })
}

// fetchSealed reads the sealed parts for which no summary stands in. It comes after the
// heads, because an impression is in the sealed part before it leaves the head.
func (l *Logs) fetchSealed(ctx context.Context, logs []fetched) error {
	return l.get(ctx, logs, func(i int) string {
		if logformat.IsSealed(logs[i].Head) && logs[i].Summary == nil {
			return sealedPart.of(logs[i].owner)
		}
		return ""
	}, func(log *fetched, sealed []byte) { log.Sealed = sealed })
}

// fetchWhole reads all of some logs' impressions.
func (l *Logs) fetchWhole(ctx context.Context, logs []fetched) error {
	if err := l.fetchHeads(ctx, logs); err != nil {
		return err
	}
	return l.fetchSealed(ctx, logs)
}

// fetchForCounting is fetchWhole, but takes a summary for the sealed part where it can stand in, and enough agrees.
func (l *Logs) fetchForCounting(ctx context.Context, decoder *logformat.Decoder, logs []fetched, enough func(i int, s *logformat.Summary) bool) error {
	if err := l.fetchHeads(ctx, logs); err != nil {
		return err
	}
	err := l.get(ctx, logs, func(i int) string {
		if logformat.IsSealed(logs[i].Head) && !logs[i].summary.Fits(logs[i].Head) {
			return summaryPart.of(logs[i].owner)
		}
		return ""
	}, func(log *fetched, data []byte) {
		log.summary, log.summaryBytes = decoder.ReadSummary(log.owner, data), data
	})
	if err != nil {
		return err
	}
	for i := range logs {
		if log := &logs[i]; decoder.StandsIn(log.summary, log.owner, log.Head) && enough(i, log.summary) {
			log.Summary = log.summary
		}
	}
	return l.fetchSealed(ctx, logs)
}
