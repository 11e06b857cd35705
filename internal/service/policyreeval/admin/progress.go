package admin

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Progress says how far long work has come. A Total of zero is not yet known.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// StreamType is the media type with which a client asks for progress.
const StreamType = "application/x-ndjson"

// Line is one line of a streamed response, and holds one of its fields. The
// last line has the result or an error.
type Line[T any] struct {
	Progress *Progress `json:"progress,omitempty"`
	Result   *T        `json:"result,omitempty"`
	Error    *Error    `json:"error,omitempty"`
}

// handleLong is handle for work that reports its progress, from any goroutine.
// A client that accepts StreamType gets Lines; any other, only the result.
func handleLong[T any](s *Server, pattern string, answer func(r *request, report func(done, total int64)) (T, error), params ...string) {
	s.route(pattern, params, func(r *request) error {
		lines := lineWriter[T]{w: r.w, wanted: strings.Contains(r.Header.Get("Accept"), StreamType), last: time.Now()}
		result, err := answer(r, lines.progress)
		switch {
		case err != nil && !lines.started:
			return err
		case err != nil:
			lines.write(Line[T]{Error: s.explain(r.Request, err)})
		case lines.wanted:
			lines.write(Line[T]{Result: &result})
		default:
			writeJSON(r.w, http.StatusOK, result)
		}
		return nil
	})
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
		l.write(Line[T]{Progress: &Progress{done, total}})
	}
}

func (l *lineWriter[T]) write(line Line[T]) {
	l.started, l.last = true, time.Now()
	l.w.Header().Set("Content-Type", StreamType)
	// A client that has left needs no answer, and its context ends the work.
	_ = json.NewEncoder(l.w).Encode(line)
	_ = http.NewResponseController(l.w).Flush()
}
