//go:build integration

package store_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/store"
)

func openSecured(t *testing.T, settings ...servers.Settings) (*store.Valkey, error) {
	t.Helper()
	config := servers.Parse[backends.Stores](t, settings...)
	valkey, err := config.OpenLogs(t.Context())
	if err == nil {
		t.Cleanup(valkey.Close)
	}
	return valkey, err
}

func securedOptions(t *testing.T) servers.ValkeyOptions {
	return servers.ValkeyOptions{TLS: new(servers.NewCertificates(t)), ACL: servers.AllCommands}
}

// writeAndReadBack uses enough names to reach every shard of a cluster.
func writeAndReadBack(ctx context.Context, valkey *store.Valkey, value string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for i := range 20 {
		name := fmt.Sprint("name", i)
		if err := valkey.Put(ctx, name, []byte(value), time.Now().Add(time.Hour).Unix()); err != nil {
			return err
		}
		if got, err := valkey.Get(ctx, []string{name}); err != nil || string(got[0]) != value {
			return fmt.Errorf("read %q: %w", got, err)
		}
	}
	return nil
}

func TestEveryShapeOfValkeyWorksWithTLSAndAnACLUser(t *testing.T) {
	single := servers.StartValkey(t, securedOptions(t)).Settings()
	for name, settings := range map[string]servers.Settings{
		"standalone":             single,
		"a password from a file": servers.Merge(single, servers.Settings{"CAPLINE_VALKEY_PASSWORD": servers.Password + "\n"}),
		"cluster":                servers.StartValkeyCluster(t, securedOptions(t)).Settings(),
	} {
		valkey, err := openSecured(t, settings)
		if err == nil {
			err = writeAndReadBack(t.Context(), valkey, name)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWritesFollowASentinelFailover(t *testing.T) {
	sentinel := servers.StartSentinel(t, securedOptions(t))
	valkey, err := openSecured(t, sentinel.Settings())
	if err != nil {
		t.Fatal(err)
	}
	if err := writeAndReadBack(t.Context(), valkey, "before"); err != nil {
		t.Fatal(err)
	}
	sentinel.Primary.Kill()
	servers.Await(t, "writes to reach the new primary", func() error { return writeAndReadBack(t.Context(), valkey, "after") })
	if primaries, err := valkey.Primaries(t.Context()); err != nil || primaries[0].Address != sentinel.Replica.Address {
		t.Fatalf("the primaries are %v; error %v", primaries, err)
	}
}

func TestAFailedValkeyLoginNamesItsCause(t *testing.T) {
	settings := servers.StartValkey(t, securedOptions(t)).Settings()
	byName := strings.Replace(settings["CAPLINE_VALKEY_URL"], "127.0.0.1", "localhost", 1)
	for want, wrong := range map[string]servers.Settings{
		"WRONGPASS":         {"CAPLINE_VALKEY_PASSWORD": "wrong"},
		"unknown authority": {"CAPLINE_VALKEY_TLS_CA": servers.NewCertificates(t).CA},
		"match localhost":   {"CAPLINE_VALKEY_URL": byName},
	} {
		if _, err := openSecured(t, settings, wrong); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
