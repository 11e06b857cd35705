package store

import (
	"context"
	_ "embed"
	"slices"
	"strconv"

	"github.com/valkey-io/valkey-go"
)

//go:embed hashes.lua
var hashesSource string

var hashesScript = newScript(fenceSource + hashesSource)

// Lua can pass about 8,000 arguments to one command, and a field takes two.
const fieldsPerGroup = 1000

// WriteHashes implements Store.
func (v *Valkey) WriteHashes(ctx context.Context, writes []HashWrite) error {
	if v.kvrocks {
		return ErrNoExpiringFields
	}
	return writeFenced(ctx, v, hashesScript, "hash", writes)
}

// namingWrongTypes adds to a read's error which of its keys are not hashes, if that is its cause.
func (v *Valkey) namingWrongTypes(ctx context.Context, err error, names func() []string) error {
	if !isWrongType(err) {
		return err
	}
	if others, _ := v.otherThan(ctx, "hash", names()); len(others) > 0 { // Otherwise err has to do.
		return &WrongTypeError{others}
	}
	return err
}

func (w HashWrite) target() (string, *Fence) { return w.Name, w.Fence }

func (w HashWrite) addTo(c *scriptCall) {
	c.keys = append(c.keys, w.Name)
	c.args = append(c.args, string(w.Mode), "")
	count, groups := len(c.args)-1, 0
	for _, g := range w.Groups {
		expireAt := strconv.FormatInt(g.ExpireAt, 10)
		for fields := range slices.Chunk(g.Fields, fieldsPerGroup) {
			c.args = append(append(c.args, expireAt, strconv.Itoa(len(fields))), fields...)
			groups++
		}
	}
	c.args[count] = strconv.Itoa(groups)
}

// Sizes implements Store.
func (v *Valkey) Sizes(ctx context.Context, names []string) ([]int64, error) {
	return collect(ctx, v, names,
		func(name string) valkey.Completed { return v.client.B().Hlen().Key(name).Build() },
		func(r valkey.ValkeyResult) (int64, error) {
			if isWrongType(r.Error()) {
				return 0, nil
			}
			return r.AsInt64()
		})
}

// Fields implements Store.
func (v *Valkey) Fields(ctx context.Context, names []string) ([][]string, error) {
	fields, err := collect(ctx, v, names,
		func(name string) valkey.Completed { return v.client.B().Hkeys().Key(name).Build() },
		valkey.ValkeyResult.AsStrSlice)
	return fields, v.namingWrongTypes(ctx, err, func() []string { return names })
}

// Expiries implements Store. Each lookup names at least one field.
func (v *Valkey) Expiries(ctx context.Context, lookups []Lookup) ([][]int64, error) {
	all, err := collect(ctx, v, lookups,
		func(l Lookup) valkey.Completed {
			return v.client.B().Hexpiretime().Key(l.Name).Fields().Numfields(int64(len(l.Fields))).Field(l.Fields...).Build()
		},
		func(r valkey.ValkeyResult) ([]int64, error) {
			expiries, err := r.AsIntSlice()
			for i, at := range expiries {
				if expiries[i] = max(at, 0); at == -1 {
					expiries[i] = Never
				}
			}
			return expiries, err
		})
	return all, v.namingWrongTypes(ctx, err, func() (names []string) {
		for _, l := range lookups {
			names = append(names, l.Name)
		}
		return names
	})
}
