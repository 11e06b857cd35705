package store

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/valkey-io/valkey-go"
)

// NotAString is what Get returns for a name that holds another type. No format starts with a zero byte.
var NotAString = []byte("\x00not a string")

// WrongTypeError names the keys that another program has filled with another type. After a write,
// all other elements of the batch are done.
type WrongTypeError struct{ Names []string }

func (e *WrongTypeError) Error() string {
	return "these keys are of the wrong type, so delete them: " + strings.Join(e.Names, ", ")
}

func isWrongType(err error) bool {
	failure, ok := errors.AsType[*valkey.ValkeyError](err)
	return ok && strings.Contains(failure.Error(), "WRONGTYPE")
}

// otherThan returns those of some keys that exist and are not of a type.
func (v *Valkey) otherThan(ctx context.Context, wanted string, names []string) (others []string, err error) {
	types, err := collect(ctx, v, names, func(name string) valkey.Completed { return v.client.B().Type().Key(name).Build() }, valkey.ValkeyResult.ToString)
	for i, found := range types {
		if found != wanted && found != "none" && !slices.Contains(others, names[i]) {
			others = append(others, names[i])
		}
	}
	return others, err
}

// markNotStrings looks behind the nil values of an MGET, which gives those for other types too.
func (v *Valkey) markNotStrings(ctx context.Context, names []string, values [][]byte) error {
	var absent []string
	for i, value := range values {
		if value == nil {
			absent = append(absent, names[i])
		}
	}
	found, err := collect(ctx, v, slices.Collect(slices.Chunk(absent, keysPerCommand)),
		func(some []string) valkey.Completed { return v.client.B().Exists().Key(some...).Build() }, valkey.ValkeyResult.AsInt64)
	if err != nil || !slices.ContainsFunc(found, func(n int64) bool { return n > 0 }) {
		return err
	}
	// Usually another writer has just made one.
	others, err := v.otherThan(ctx, "string", absent)
	for i, name := range names {
		if slices.Contains(others, name) {
			values[i] = NotAString
		}
	}
	return err
}
