package store

import (
	"context"
	_ "embed"
	"strconv"

	"github.com/valkey-io/valkey-go"
)

// keysPerCommand keeps one command under a millisecond of the server's time.
const keysPerCommand = 256

// Get implements Store.
func (v *Valkey) Get(ctx context.Context, names []string) ([][]byte, error) {
	if v.cluster { // MGET cannot cross slots.
		return collect(ctx, v, names,
			func(name string) valkey.Completed { return v.client.B().Get().Key(name).Build() },
			func(r valkey.ValkeyResult) ([]byte, error) { return orNil(r.AsBytes()) })
	}
	values := make([][]byte, 0, len(names))
	groups := chunks(names, keysPerCommand)
	err := v.each(ctx, len(groups),
		func(i int) valkey.Completed { return v.client.B().Mget().Key(groups[i]...).Build() },
		func(_ int, r valkey.ValkeyResult) error {
			replies, err := r.ToArray()
			for i := 0; err == nil && i < len(replies); i++ {
				var value []byte
				value, err = orNil(replies[i].AsBytes())
				values = append(values, value)
			}
			return err
		})
	return values, err
}

func orNil(value []byte, err error) ([]byte, error) {
	if valkey.IsValkeyNil(err) {
		return nil, nil
	}
	return value, err
}

// Put implements Store.
func (v *Valkey) Put(ctx context.Context, name string, value []byte, expireAt int64) error {
	return v.each(ctx, 1, func(int) valkey.Completed {
		return v.client.B().Set().Key(name).Value(valkey.BinaryString(value)).ExatTimestamp(expireAt).Build()
	}, succeeded)
}

//go:embed update.lua
var updateSource string

var updateScript = newScript(updateSource)

// Update implements Store. Nearly always nobody else has touched the string,
// and one conditional SET does it all: that costs a third of a script, and
// leaves the string at its exact size, where APPEND allocates up to twice it.
func (v *Valkey) Update(ctx context.Context, updates []Update) error {
	swaps := make([]*Update, 0, len(updates))
	var calls []scriptCall
	for i := range updates {
		if u := &updates[i]; u.Rewrite && len(u.New) > 0 {
			swaps = append(swaps, u)
		} else {
			calls = append(calls, u.call())
		}
	}
	err := v.each(ctx, len(swaps), func(i int) valkey.Completed {
		u := swaps[i]
		set := v.client.B().Set().Key(u.Name).Value(valkey.BinaryString(u.New))
		if len(u.Old) == 0 {
			return set.Nx().ExatTimestamp(u.ExpireAt).Build()
		}
		return set.Ifeq(valkey.BinaryString(u.Old)).ExatTimestamp(u.ExpireAt).Build()
	}, func(i int, r valkey.ValkeyResult) error {
		err := r.Error()
		if valkey.IsValkeyNil(err) {
			calls = append(calls, swaps[i].call())
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return v.run(ctx, updateScript, calls)
}

func (u *Update) call() scriptCall {
	args := []string{"", "", "", valkey.BinaryString(u.Added), strconv.FormatInt(u.ExpireAt, 10)}
	if u.Rewrite {
		args[0], args[1], args[2] = "1", valkey.BinaryString(u.Old), valkey.BinaryString(u.New)
	}
	return scriptCall{[]string{u.Name}, args}
}
