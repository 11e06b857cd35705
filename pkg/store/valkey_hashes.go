package store

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
)

//go:embed hashes.lua
var hashesSource string

var hashesScript = newScript(hashesSource)

const (
	// Lua can pass about 8,000 arguments to one command, and a field takes two.
	fieldsPerGroup = 1000
	// argsPerCall keeps one call to about a millisecond, during which the server does nothing else.
	argsPerCall = 2000
)

// WriteHashes implements Store.
func (v *Valkey) WriteHashes(ctx context.Context, writes []HashWrite) error {
	var calls []scriptCall
	for i, w := range writes {
		// On a cluster a script reaches only one slot, so each hash goes alone.
		if i == 0 || v.cluster || w.Fence != writes[i-1].Fence || len(calls[len(calls)-1].args) >= argsPerCall {
			calls = append(calls, v.fencedCall(w))
		}
		calls[len(calls)-1].add(w)
	}
	err := v.run(ctx, hashesScript, calls)
	if failure, ok := errors.AsType[*valkey.ValkeyError](err); ok && strings.Contains(failure.Error(), "FENCED") {
		return ErrFenced
	}
	return err
}

func (v *Valkey) fencedCall(w HashWrite) scriptCall {
	if w.Fence == nil {
		return scriptCall{args: []string{"", "", ""}}
	}
	name := "fence:" + w.Fence.Name
	if v.cluster {
		name = "{" + w.Name + "}:fence"
	}
	remembered := strconv.Itoa(int(2 * FenceSpan.Seconds()))
	return scriptCall{[]string{name}, []string{w.Fence.Token, strconv.FormatInt(w.Fence.Deadline.Unix(), 10), remembered}}
}

func (c *scriptCall) add(w HashWrite) {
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

// Fields implements Store.
func (v *Valkey) Fields(ctx context.Context, names []string) ([][]string, error) {
	return collect(ctx, v, names,
		func(name string) valkey.Completed { return v.client.B().Hkeys().Key(name).Build() },
		valkey.ValkeyResult.AsStrSlice)
}

// Expiries implements Store. Each lookup names at least one field.
func (v *Valkey) Expiries(ctx context.Context, lookups []Lookup) ([][]int64, error) {
	return collect(ctx, v, lookups,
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
}
