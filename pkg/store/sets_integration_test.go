//go:build integration

package store_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/store"
)

// testStoredSets looks at what a server holds behind the interface, where other agents read it.
func testStoredSets(t *testing.T, server *store.Valkey) {
	t.Helper()
	f, ctx, client := fixture{t, server, time.Now().Add(time.Hour).Unix()}, t.Context(), server.Client()
	expect := func(expireAt int64, members ...string) {
		t.Helper()
		held := must.Get(client.Do(ctx, client.B().Zrange().Key("set").Min("0").Max("-1").Build()).AsStrSlice())
		if at := must.Get(client.Do(ctx, client.B().Expiretime().Key("set").Build()).AsInt64()); at != expireAt || !slices.Equal(held, members) {
			t.Errorf("the set has %q until %d, want %q until %d", held, at, members, expireAt)
		}
	}
	f.writeSet("set", store.Raise, map[string]int64{"a": f.later - 9, "b": f.later, "past": 1})
	expect(f.later, "a", "b")
	f.check(client.Do(ctx, client.B().Zadd().Key("set").ScoreMember().ScoreMember(5, "lifted").Build()).Error())
	f.expectSet("set", map[string]int64{"a": f.later - 9, "b": f.later})
	f.writeSet("set", store.Raise, map[string]int64{"c": f.later - 5})
	expect(f.later, "a", "c", "b")
	f.writeSet("set", store.Raise, map[string]int64{"a": f.later + 1})
	expect(f.later+1, "c", "b", "a")
	f.check(client.Do(ctx, client.B().Persist().Key("set").Build()).Error())
	f.writeSet("set", store.Raise, map[string]int64{"c": f.later - 4})
	expect(f.later+1, "c", "b", "a")
	f.writeSet("set", store.Overwrite, map[string]int64{"a": 0})
	expect(f.later, "c", "b")
	f.writeSet("set", store.Replace, map[string]int64{"c": f.later - 7})
	expect(f.later-7, "c")
	f.writeSet("set", store.Replace, nil)
	expect(-2)

	f.check(f.Put(ctx, "no set", []byte("x"), f.later))
	for _, mode := range []store.Mode{store.Raise, store.Replace} {
		members := []store.Member{{Name: string(mode), ExpireAt: f.later}}
		writeErr := f.WriteSets(ctx, []store.SetWrite{{Name: "no set", Mode: mode, Members: members}, {Name: "set", Mode: mode, Members: members}})
		held, readErr := f.Members(ctx, []string{"no set", "set"})
		for _, err := range []error{writeErr, readErr} {
			if wrong, ok := errors.AsType[*store.WrongTypeError](err); !ok || !slices.Equal(wrong.Names, []string{"no set"}) {
				t.Errorf("the error is %v", err)
			}
		}
		if !slices.Equal(held[1], members) || f.get("no set") != "x" {
			t.Errorf("the other set has %v, and the string %q", held[1], f.get("no set"))
		}
	}
}
