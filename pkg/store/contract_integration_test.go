//go:build integration

package store_test

import (
	"testing"

	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/testing/servers"
)

func TestValkeyKeepsTheContract(t *testing.T) {
	valkey, err := servers.Parse[backends.Stores](t, servers.Valkey(t)).OpenLogs(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(valkey.Close)
	testContract(t, valkey)
}
