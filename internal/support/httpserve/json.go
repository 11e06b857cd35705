package httpserve

import (
	"encoding/json"
	"net/http"
)

// WriteJSON sends an answer that no cache may keep.
func WriteJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A caller that has left needs no answer.
}
