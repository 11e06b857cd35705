package store

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"

	"github.com/valkey-io/valkey-go"
)

// keysPerCommand keeps one command under a millisecond of the server's time.
const keysPerCommand = 256

// Get implements Store.
func (v *Valkey) Get(ctx context.Context, names []string) ([][]byte, error) {
	if v.kvrocks {
		return v.getSideBySide(ctx, names)
	}
	return v.get(ctx, names)
}

func (v *Valkey) get(ctx context.Context, names []string) ([][]byte, error) {
	// MGET cannot cross slots. It also needs a second round trip to tell an absent key from
	// one of another type, which costs more than it saves on a few keys.
	const few = 32
	if v.cluster || len(names) <= few {
		return collect(ctx, v, names,
			func(name string) valkey.Completed { return v.client.B().Get().Key(name).Build() },
			func(r valkey.ValkeyResult) ([]byte, error) {
				if isWrongType(r.Error()) {
					return NotAString, nil
				}
				return orNil(r.AsBytes())
			})
	}
	values := make([][]byte, 0, len(names))
	groups := slices.Collect(slices.Chunk(names, keysPerCommand))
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
	if err != nil {
		return nil, err
	}
	return values, v.markNotStrings(ctx, names, values)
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

// swapsPerTransaction keeps a transaction, during which the server does nothing else, to about 2 ms.
const swapsPerTransaction = 2048

// Update implements Store. Nearly always nobody else has touched a string, and
// one conditional SET swaps it: that costs a third of a script, and leaves the
// string at its exact size, where APPEND allocates up to twice it. On a single
// server the last swaps go in one transaction, and so are exact if all succeed.
func (v *Valkey) Update(ctx context.Context, updates []Update) ([]bool, error) {
	swaps := make([]int, 0, len(updates))
	var calls []scriptCall
	for i := range updates {
		if u := &updates[i]; u.Rewrite && len(u.New) > 0 {
			swaps = append(swaps, i)
		} else {
			calls = append(calls, u.call())
		}
	}
	var last []int
	if !v.cluster {
		split := max(0, len(swaps)-swapsPerTransaction)
		if v.kvrocks {
			split = max(0, len(swaps)-kvrocksSwapsPerTransaction)
		}
		swaps, last = swaps[:split], swaps[split:]
	}
	lost, err := v.swapAll(ctx, updates, swaps)
	if err == nil {
		err = v.run(ctx, updateScript, append(calls, lost...))
	}
	if err == nil {
		calls, err = v.swapTogether(ctx, updates, last)
	}
	if err != nil {
		return nil, err
	}
	exact := make([]bool, len(updates))
	for _, i := range last {
		exact[i] = len(calls) == 0
	}
	return exact, v.run(ctx, updateScript, calls)
}

// swapAll swaps some of the updates, and returns calls for those that lost a race.
func (v *Valkey) swapAll(ctx context.Context, updates []Update, chosen []int) (calls []scriptCall, err error) {
	if v.kvrocks && !v.cluster { // A transaction is one write to its disk, which saves a third of the time.
		for some := range slices.Chunk(chosen, kvrocksSwapsPerTransaction) {
			lost, err := v.swapTogether(ctx, updates, some)
			if calls = append(calls, lost...); err != nil {
				return nil, err
			}
		}
		return calls, nil
	}
	err = v.each(ctx, len(chosen), func(i int) valkey.Completed { return v.swap(&updates[chosen[i]]) }, func(i int, r valkey.ValkeyResult) error {
		if err := r.NonValkeyError(); err != nil {
			return err
		}
		outcome, _ := r.ToMessage() // It carries its own error.
		return orScript(&outcome, &updates[chosen[i]], &calls)
	})
	return calls, err
}

func (v *Valkey) swap(u *Update) valkey.Completed {
	if v.kvrocks && len(u.Old) > 0 {
		return v.compareAndSwap(u)
	}
	set := v.client.B().Set().Key(u.Name).Value(valkey.BinaryString(u.New))
	if len(u.Old) == 0 {
		return set.Nx().ExatTimestamp(u.ExpireAt).Build()
	}
	return set.Ifeq(valkey.BinaryString(u.Old)).ExatTimestamp(u.ExpireAt).Build()
}

// orScript takes a swap's outcome. If another writer came first, it leaves the update to the script.
func orScript(outcome *valkey.ValkeyMessage, u *Update, calls *[]scriptCall) error {
	lost := outcome.IsNil()
	if outcome.IsInt64() {
		n, _ := outcome.ToInt64()
		lost = n != 1
	}
	if lost {
		*calls = append(*calls, u.call())
		return nil
	}
	return outcome.Error()
}

// swapTogether swaps some of the updates at one instant, and returns calls for those that lost a race.
func (v *Valkey) swapTogether(ctx context.Context, updates []Update, chosen []int) (calls []scriptCall, err error) {
	if len(chosen) == 0 {
		return nil, nil
	}
	commands := append(make(valkey.Commands, 0, len(chosen)+2), v.client.B().Multi().Build())
	for _, i := range chosen {
		commands = append(commands, v.swap(&updates[i]))
	}
	var outcomes []valkey.ValkeyMessage
	replies := v.client.DoMulti(ctx, append(commands, v.client.B().Exec().Build())...)
	// EXEC would say only that a command was refused, and not why.
	for i := 0; err == nil && i < len(replies); i++ {
		err = replies[i].Error()
	}
	if err == nil {
		outcomes, err = replies[len(replies)-1].ToArray()
	}
	for i := 0; err == nil && i < len(outcomes); i++ {
		err = orScript(&outcomes[i], &updates[chosen[i]], &calls)
	}
	if err != nil {
		return nil, fmt.Errorf("valkey: %w", err)
	}
	return calls, nil
}

func (u *Update) call() scriptCall {
	args := []string{"", "", "", valkey.BinaryString(u.Added), strconv.FormatInt(u.ExpireAt, 10)}
	if u.Rewrite {
		args[0], args[1], args[2] = "1", valkey.BinaryString(u.Old), valkey.BinaryString(u.New)
	}
	return scriptCall{[]string{u.Name}, args}
}
