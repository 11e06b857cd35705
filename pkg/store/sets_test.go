package store_test

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"example.com/capline/pkg/store"
)

func (f fixture) writeSet(name string, mode store.Mode, members map[string]int64) {
	f.Helper()
	w := store.SetWrite{Name: name, Mode: mode}
	for member, expireAt := range members {
		w.Members = append(w.Members, store.Member{Name: member, ExpireAt: expireAt})
	}
	f.check(f.WriteSets(f.Context(), []store.SetWrite{w}))
}

func (f fixture) expectSet(name string, want map[string]int64) {
	f.Helper()
	all, err := f.Members(f.Context(), []string{name})
	f.check(err)
	got := map[string]int64{}
	for _, m := range all[0] {
		got[m.Name] = m.ExpireAt
	}
	if !maps.Equal(got, want) {
		f.Errorf("%s holds %.200v, want %.200v", name, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func setModes(f fixture) {
	at := f.later
	for mode, want := range map[store.Mode]map[string]int64{
		store.Raise:     {"longer": at + 1, "shorter": at, "past": at, "other": at, "new": at + 2},
		store.Overwrite: {"longer": at + 1, "shorter": at - 1, "other": at, "new": at + 2},
		store.Replace:   {"longer": at + 1, "shorter": at - 1, "new": at + 2},
	} {
		name := "set " + string(mode)
		f.writeSet(name, mode, map[string]int64{"longer": at, "shorter": at, "past": at, "other": at})
		f.writeSet(name, mode, map[string]int64{"longer": at + 1, "shorter": at - 1, "past": 1, "new": at + 2, "new and past": 2})
		f.expectSet(name, want)
		f.writeSet(name, store.Raise, map[string]int64{"new": 1})
		f.writeSet(name, store.Raise, nil)
		f.expectSet(name, want)
		f.writeSet(name, store.Replace, nil)
		f.expectSet(name, nil)
	}
}

func wideSet(f fixture) {
	members := map[string]int64{}
	for i := range int64(5000) {
		members[fmt.Sprint(i)] = f.later + i
	}
	for _, mode := range []store.Mode{store.Raise, store.Replace} {
		f.writeSet("wide set "+string(mode), mode, members)
		f.expectSet("wide set "+string(mode), members)
	}
}

func setFences(f fixture) {
	write := func(token string, patience time.Duration) error {
		fence := &store.Fence{Name: "of sets", Token: token, Deadline: time.Now().Add(patience)}
		return f.WriteSets(f.Context(), []store.SetWrite{{Name: "fenced set", Mode: store.Replace, Members: []store.Member{{Name: token, ExpireAt: f.later}}, Fence: fence}})
	}
	f.check(write("2", store.FenceSpan))
	if earlier, late := write("1", store.FenceSpan), write("3", -2*time.Second); !errors.Is(earlier, store.ErrFenced) || !errors.Is(late, store.ErrFenced) {
		f.Errorf("an earlier write gives %v, and a late one %v", earlier, late)
	}
	f.expectSet("fenced set", map[string]int64{"2": f.later})
}
