package admin

import (
	"net/http/httptest"
	"testing"
	"time"
)

func TestProgressIsStreamedOnlyToThoseWhoAskAndNotTooOften(t *testing.T) {
	for wanted, want := range map[bool]string{true: `{"progress":{"done":1,"total":9}}` + "\n", false: ""} {
		response := httptest.NewRecorder()
		lines := lineWriter[int]{w: response, wanted: wanted}
		lines.progress(1, 9)
		lines.last = lines.last.Add(time.Hour)
		lines.progress(2, 9)
		if got := response.Body.String(); got != want || response.Flushed != wanted {
			t.Errorf("wanted = %v: got %q", wanted, got)
		}
	}
}
