package store

import (
	"context"

	"github.com/valkey-io/valkey-go"
)

// Push implements Store.
func (v *Valkey) Push(ctx context.Context, pushes []Push) error {
	// Only a push that makes its list needs the expiry. Sending it each time
	// means that repeating a push mends one that was cut off between the two.
	var unexpired []Push
	err := v.each(ctx, 2*len(pushes), func(i int) valkey.Completed {
		p := pushes[i/2]
		if i%2 == 0 {
			return v.client.B().Rpush().Key(p.Name).Element(p.Items...).Build()
		}
		if v.kvrocks { // A look costs a fifth of a write there.
			return v.client.B().Expiretime().Key(p.Name).Build()
		}
		return v.expire(p)
	}, func(i int, r valkey.ValkeyResult) error {
		n, err := r.AsInt64()
		// Valkey answers 0 when a cluster's redirect has reordered the two.
		if i%2 == 1 && (n == 0 || v.kvrocks && n != pushes[i/2].ExpireAt) {
			unexpired = append(unexpired, pushes[i/2])
		}
		return err
	})
	if err != nil {
		return err
	}
	return v.each(ctx, len(unexpired), func(i int) valkey.Completed { return v.expire(unexpired[i]) }, succeeded)
}

func (v *Valkey) expire(p Push) valkey.Completed {
	return v.client.B().Expireat().Key(p.Name).Timestamp(p.ExpireAt).Build()
}

// Lengths implements Store.
func (v *Valkey) Lengths(ctx context.Context, names []string) ([]int64, error) {
	return collect(ctx, v, names,
		func(name string) valkey.Completed { return v.client.B().Llen().Key(name).Build() },
		valkey.ValkeyResult.AsInt64)
}

// Items implements Store.
func (v *Valkey) Items(ctx context.Context, spans []Span) ([][]string, error) {
	return collect(ctx, v, spans,
		func(s Span) valkey.Completed {
			return v.client.B().Lrange().Key(s.Name).Start(s.Start).Stop(s.End - 1).Build()
		},
		valkey.ValkeyResult.AsStrSlice)
}

// Remove implements Store.
func (v *Valkey) Remove(ctx context.Context, items []Item) error {
	return v.each(ctx, len(items), func(i int) valkey.Completed {
		return v.client.B().Lrem().Key(items[i].Name).Count(0).Element(items[i].Value).Build()
	}, succeeded)
}
