package app_test

import (
	"strings"
	"testing"

	"example.com/capline/internal/service/app"
)

// To the system, an empty address is any free port of every interface.
func TestAnEmptyAddressIsRefusedByTheNameOfItsSetting(t *testing.T) {
	listener, err := app.Listen(t.Context(), "CAPLINE_LISTEN", "")
	if err == nil {
		defer listener.Close()
		t.Fatalf("it listens on %s", listener.Addr())
	}
	if !strings.Contains(err.Error(), "CAPLINE_LISTEN is empty") {
		t.Errorf("got %v", err)
	}
}
