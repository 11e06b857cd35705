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
	keys := identity.Named(logPrefix, names)
	names = identity.Names(logPrefix, keys)
	stored, err := l.store.Get(ctx, names)
	if err != nil {
		return nil, err
	}
	var d logformat.Draft
	var expiries []store.Expiry
	for i, data := range stored {
		if len(data) == 0 || d.Load(keys[i], data) != nil {
			continue
		}
		var newest int64
		for impression := range d.All() {
			newest = max(newest, impression.At)
		}
		expiries = append(expiries, store.Expiry{Name: names[i], ExpireAt: l.expiry(newest)})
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
