package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Notes is the part of a Store that a Note needs.
type Notes interface {
	Get(ctx context.Context, names []string) ([][]byte, error)
	Put(ctx context.Context, name string, value []byte, expireAt int64) error
}

// Note keeps a struct under a name, as JSON with the field "v" for its version.
// It is for the progress of long work, whose loss only repeats that work.
type Note[T any] struct {
	In      Notes
	Name    string
	Version int
}

// Load gives the zero T when the note is missing, unreadable or of another version.
func (n Note[T]) Load(ctx context.Context) (none T, err error) {
	values, err := n.In.Get(ctx, []string{n.Name})
	if err != nil {
		return none, err
	}
	var header struct{ V int }
	var value T
	if json.Unmarshal(values[0], &header) == nil && header.V == n.Version && json.Unmarshal(values[0], &value) == nil {
		return value, nil
	}
	return none, nil
}

// Save keeps value until expireAt. Its JSON must be an object with at least one field.
func (n Note[T]) Save(ctx context.Context, value T, expireAt time.Time) error {
	object, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return n.In.Put(ctx, n.Name, fmt.Appendf(nil, `{"v":%d,%s`, n.Version, object[1:]), expireAt.Unix())
}

// Delete removes the note.
func (n Note[T]) Delete(ctx context.Context) error {
	const longAgo = 1
	return n.In.Put(ctx, n.Name, nil, longAgo)
}
