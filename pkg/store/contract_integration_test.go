//go:build integration

package store_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/service/backends"
	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/store"
)

func TestValkeyKeepsTheContract(t *testing.T) {
	valkey, err := servers.Parse[backends.Stores](t, servers.Valkey(t)).OpenLogs(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(valkey.Close)
	testContract(t, valkey)
	testStoredSets(t, valkey)
}

func TestKeysOfAnotherTypeAreToldApartAndNamed(t *testing.T) {
	valkey, ctx := must.Get(servers.Parse[backends.Stores](t, servers.Valkey(t)).OpenLogs(t.Context())), t.Context()
	t.Cleanup(valkey.Close)
	f := fixture{t, valkey, time.Now().Add(time.Hour).Unix()}
	f.check(f.Push(ctx, []store.Push{{Name: "a list", Items: []string{"x"}, ExpireAt: f.later}}))
	for _, pairs := range []int{1, 100} {
		if got := must.Get(f.Get(ctx, slices.Repeat([]string{"absent", "a list"}, pairs))); got[0] != nil || !bytes.Equal(got[1], store.NotAString) {
			t.Errorf("Get gives %q", got)
		}
	}
	groups := []store.Group{{ExpireAt: f.later, Fields: []string{"field"}}}
	writeErr := f.WriteHashes(ctx, []store.HashWrite{{Name: "a list", Mode: store.Raise, Groups: groups}, {Name: "a hash", Mode: store.Raise, Groups: groups}})
	_, readErr := f.Expiries(ctx, []store.Lookup{{Name: "a list", Fields: []string{"field"}}})
	for _, err := range []error{writeErr, readErr} {
		if wrong, ok := errors.AsType[*store.WrongTypeError](err); !ok || !slices.Equal(wrong.Names, []string{"a list"}) {
			t.Errorf("the error is %v", err)
		}
	}
	if sizes := must.Get(f.Sizes(ctx, []string{"a list", "a hash"})); !slices.Equal(sizes, []int64{0, 1}) {
		t.Errorf("the sizes are %v", sizes)
	}
}
