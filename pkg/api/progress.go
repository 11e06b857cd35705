package api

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
