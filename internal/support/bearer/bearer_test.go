package bearer_test

import (
	"testing"

	"example.com/capline/internal/support/bearer"
)

func TestOnlyAWholeConfiguredTokenIsAllowed(t *testing.T) {
	tokens := bearer.New("new\n", "", " old")
	for header, want := range map[string]bool{
		"Bearer new": true, "bearer  old": true,
		"": false, "Bearer": false, "Bearer ": false, "new": false, "Basic new": false,
		"Bearer ne": false, "Bearer newer": false, "Bearer NEW": false,
	} {
		if got := tokens.Allow(header); got != want {
			t.Errorf("Allow(%q) = %v, want %v", header, got, want)
		}
	}
}
