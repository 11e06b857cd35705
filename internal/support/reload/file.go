// Package reload keeps a small file's parsed contents current.
package reload

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"example.com/capline/internal/support/textfile"
)

// Reading by path is what follows every kind of change: a write in place, a
// rename, and the symlink swap with which Kubernetes updates a Secret.
const pollInterval = time.Second

// File holds the last good contents of a text file.
type File[T any] struct {
	path  string
	parse func([]byte) (*T, error)
	value atomic.Pointer[T]

	mu   sync.Mutex
	text []byte // what value was parsed from
}

// Open reads and parses the file at path.
func Open[T any](path string, parse func([]byte) (*T, error)) (*File[T], error) {
	f := &File[T]{path: path, parse: parse}
	if _, err := f.Reload(); err != nil {
		return nil, err
	}
	return f, nil
}

// Value returns the last good contents. The pointer changes when they do.
func (f *File[T]) Value() *T { return f.value.Load() }

// Reload reads the file again. After an error, Value stays as it was.
func (f *File[T]) Reload() (changed bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	text, err := textfile.Read(f.path)
	if err != nil || (f.Value() != nil && bytes.Equal(text, f.text)) {
		return false, err
	}
	value, err := f.parse(text)
	if err != nil {
		return false, fmt.Errorf("%s: %w", f.path, err)
	}
	f.text = text
	f.value.Store(value)
	return true, nil
}

// Watch reloads the file until ctx ends. It logs each change, and each fault once.
func (f *File[T]) Watch(ctx context.Context, log *zap.Logger) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var lastFault string
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch changed, err := f.Reload(); {
		case err == nil:
			lastFault = ""
			if changed {
				log.Info("reloaded a file", zap.String("path", f.path))
			}
		case err.Error() != lastFault:
			lastFault = err.Error()
			log.Error("cannot reload a file; its last good contents stay in use", zap.Error(err))
		}
	}
}
