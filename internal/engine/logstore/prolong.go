package logstore

import (
	"context"
	"strconv"
	"strings"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
)

const indexPrefix = "index:v1:"

// Prolong has every log and list of the index last as long as the present retention asks. It reads all of s, the logs' store.
func (l *Logs) Prolong(ctx context.Context, s store.Sharded) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	for prefix, expiriesOf := range map[string]func(context.Context, []string) ([]store.Expiry, error){logPrefix: l.logExpiries, indexPrefix: l.listExpiries} {
		err := l.store.Scan(ctx, prefix, func(names []string) {
			expiries, err := expiriesOf(ctx, names)
			if err == nil {
				err = s.Prolong(ctx, expiries)
			}
			if err != nil {
				fail(err)
			}
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Logs) logExpiries(ctx context.Context, names []string) ([]store.Expiry, error) {
	logs := newFetched(identity.Named(logPrefix, names))
	if err := l.fetchWhole(ctx, logs); err != nil {
		return nil, err
	}
	var d logformat.Draft
	var expiries []store.Expiry
	for _, log := range logs {
		if len(log.Head) == 0 || d.Load(log.owner, log.Stored) != nil {
			continue
		}
		var newest int64
		for impression := range d.All() {
			newest = max(newest, impression.At)
		}
		at := l.expiry(newest)
		if expiries = append(expiries, store.Expiry{Name: log.name, ExpireAt: at}); logformat.IsSealed(log.Head) {
			expiries = append(expiries, store.Expiry{Name: sealedPart.of(log.owner), ExpireAt: at}, store.Expiry{Name: summaryPart.of(log.owner), ExpireAt: at})
		}
	}
	return expiries, nil
}

func (l *Logs) listExpiries(_ context.Context, names []string) ([]store.Expiry, error) {
	var expiries []store.Expiry
	for _, name := range names {
		_, rest, _ := strings.Cut(strings.TrimPrefix(name, indexPrefix), ":")
		text, _, _ := strings.Cut(rest, ":")
		if week, err := strconv.ParseInt(text, 10, 64); err == nil {
			expiries = append(expiries, store.Expiry{Name: name, ExpireAt: l.expiry((week + 1) * weekMillis)})
		}
	}
	return expiries, nil
}
