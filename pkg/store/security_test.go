package store_test

import (
	"strings"
	"testing"

	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tlsconfig"
)

func TestContradictoryValkeySettingsAreRefusedWithoutShowingThePassword(t *testing.T) {
	for _, c := range []struct {
		url      string
		security store.Security
		want     string
	}{
		{"valkey://u:hunter#2@127.0.0.1:0", store.Security{}, "percent-encoded"},
		{"valkey://u:hunter@127.0.0.1:0", store.Security{Password: "hunter"}, "keep one"},
		{"valkey://127.0.0.1:0", store.Security{Files: tlsconfig.Files{CA: "ca.pem"}}, "would connect without TLS"},
		{"valkeys://127.0.0.1:0", store.Security{Files: tlsconfig.Files{Cert: "cert.pem"}}, "go together"},
		{"valkey://127.0.0.1:0", store.Security{SentinelPassword: "hunter"}, "master_set"},
	} {
		if _, err := store.Dial(c.url, c.security); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
