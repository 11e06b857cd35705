package admin

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"example.com/capline/internal/support/httpserve"
	"example.com/capline/pkg/api"
)

// handleLong is handle for work that reports its progress, from any goroutine.
// A client that accepts StreamType gets Lines; any other, only the result.
func handleLong[T any](s *Server, pattern string, answer func(r *request, report func(done, total int64)) (T, error), params ...string) {
	s.route(pattern, params, func(r *request) error {
		lines := lineWriter[T]{w: r.w, wanted: strings.Contains(r.Header.Get("Accept"), api.StreamType), last: time.Now()}
		result, err := answer(r, lines.progress)
		switch {
		case err != nil && !lines.started:
			return err
		case err != nil:
			lines.write(api.Line[T]{Error: s.explain(r.Request, err)})
		case lines.wanted:
			lines.write(api.Line[T]{Result: &result})
		default:
			httpserve.WriteJSON(r.w, http.StatusOK, result)
		}
		return nil
	})
}

// maxAtOnce is how many requests of one kind read users at once. More would only slow each other, and add up their memory.
const maxAtOnce = 2

// inTurns makes requests beyond maxAtOnce wait, in order. Exact ones have their
// own queue, so that an estimate never waits for them.
func inTurns[T any](answer func(*request, func(done, total int64)) (T, error)) func(*request, func(done, total int64)) (T, error) {
	queues := map[bool]*semaphore.Weighted{false: semaphore.NewWeighted(maxAtOnce), true: semaphore.NewWeighted(maxAtOnce)}
	return func(r *request, report func(done, total int64)) (none T, err error) {
		exact, err := r.flag("exact")
		if err == nil {
			err = queues[exact].Acquire(r.Context(), 1)
		}
		if err != nil {
			return none, err
		}
		defer queues[exact].Release(1)
		return answer(r, report)
	}
}

type lineWriter[T any] struct {
	w      http.ResponseWriter
	wanted bool

	mu      sync.Mutex
	started bool
	last    time.Time
}

func (l *lineWriter[T]) progress(done, total int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wanted && time.Since(l.last) >= 200*time.Millisecond {
		l.write(api.Line[T]{Progress: &api.Progress{Done: done, Total: total}})
	}
}

func (l *lineWriter[T]) write(line api.Line[T]) {
	l.started, l.last = true, time.Now()
	l.w.Header().Set("Content-Type", api.StreamType)
	// A client that has left needs no answer, and its context ends the work.
	_ = json.NewEncoder(l.w).Encode(line)
	_ = http.NewResponseController(l.w).Flush()
}
