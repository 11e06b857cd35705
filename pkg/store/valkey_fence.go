package store

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
)

//go:embed fence.lua
var fenceSource string

// argsPerCall keeps one call to about a millisecond, during which the server does nothing else.
const argsPerCall = 2000

// fencedWrite is a write of one key by a script that starts with fence.lua.
type fencedWrite interface {
	target() (name string, fence *Fence)
	addTo(c *scriptCall)
}

// writeFenced makes the writes whose keys are absent or of the wanted type, and names the others.
func writeFenced[W fencedWrite](ctx context.Context, v *Valkey, s script, wanted string, writes []W) error {
	var calls []scriptCall
	var last *Fence
	names := make([]string, len(writes))
	for i, w := range writes {
		name, fence := w.target()
		// On a cluster a script reaches only one slot, so each key goes alone.
		if i == 0 || v.cluster || fence != last || len(calls[len(calls)-1].args) >= argsPerCall {
			calls = append(calls, v.fencedCall(name, fence))
		}
		w.addTo(&calls[len(calls)-1])
		names[i], last = name, fence
	}
	err := v.run(ctx, s, calls)
	if failure, ok := errors.AsType[*valkey.ValkeyError](err); ok && strings.Contains(failure.Error(), "FENCED") {
		return ErrFenced
	}
	if !isWrongType(err) {
		return err
	}
	others, err := v.otherThan(ctx, wanted, names)
	if err != nil || len(others) == 0 {
		return cmp.Or(err, errors.New("valkey: a fence is not a string, or a key was not a "+wanted+" a moment ago"))
	}
	err = writeFenced(ctx, v, s, wanted, slices.DeleteFunc(slices.Clone(writes), func(w W) bool {
		name, _ := w.target()
		return slices.Contains(others, name)
	}))
	return cmp.Or[error](err, &WrongTypeError{others})
}

func (v *Valkey) fencedCall(key string, fence *Fence) scriptCall {
	if fence == nil {
		return scriptCall{args: []string{"", "", ""}}
	}
	name := "fence:" + fence.Name
	if v.cluster {
		name = "{" + key + "}:fence"
	}
	remembered := strconv.Itoa(int(2 * FenceSpan.Seconds()))
	return scriptCall{[]string{name}, []string{fence.Token, strconv.FormatInt(fence.Deadline.Unix(), 10), remembered}}
}
