package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/store"
)

func TestMemoryKeepsTheContract(t *testing.T) { testContract(t, store.NewMemory(time.Now)) }

// testContract holds an empty store to what its interface promises.
func testContract(t *testing.T, s store.Store) {
	t.Helper()
	for name, test := range map[string]func(fixture){
		"an update rewrites a start that it knows and otherwise appends":  updatesKeepOthersBytes,
		"a string that another writer has changed is not called exact":    exactness,
		"racing updates lose nothing":                                     racingUpdates,
		"lists keep their order and lose only what is removed":            lists,
		"each mode treats held fields as it says":                         modes,
		"a hash takes thousands of fields":                                wideHash,
		"a fence refuses earlier and late writes":                         fences,
		"each mode treats a set's members as it says":                     setModes,
		"a set takes thousands of members":                                wideSet,
		"a fence guards sets too":                                         setFences,
		"a swap replaces only what it expects, and a note can be deleted": records,
		"racing batches lose nothing, and only one is called exact":       racingBatches,
		"a long list stays in order while items come and go":              longLists,
		"counters add up, within their bound":                             counters,
		"everything expires":                                              expiry,
		"a scan finds every name with its prefix":                         scan,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(fixture{t, s, time.Now().Add(time.Hour).Unix()})
		})
	}
}

type fixture struct {
	*testing.T
	store.Store
	later int64
}

func (f fixture) check(err error) {
	f.Helper()
	if errors.Is(err, store.ErrNoExpiringFields) {
		f.Skip(err)
	}
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) update(updates []store.Update) error {
	_, err := f.Update(f.Context(), updates)
	return err
}

func (f fixture) get(name string) string {
	f.Helper()
	values, err := f.Get(f.Context(), []string{name})
	f.check(err)
	return string(values[0])
}

// hash gives each field's expiry, counted from f.later.
func (f fixture) hash(name string) map[string]int64 {
	f.Helper()
	fields, err := f.Fields(f.Context(), []string{name})
	f.check(err)
	expiries, err := f.Expiries(f.Context(), []store.Lookup{{Name: name, Fields: append(fields[0], "absent")}})
	f.check(err)
	if absent := expiries[0][len(fields[0])]; absent != 0 {
		f.Errorf("an absent field expires at %d", absent)
	}
	hash := map[string]int64{}
	for i, field := range fields[0] {
		hash[field] = expiries[0][i] - f.later
	}
	return hash
}

func updatesKeepOthersBytes(f fixture) {
	for _, step := range []struct {
		rewrite                bool
		old, next, added, want string
	}{
		{true, "", "a\x00", "x", "a\x00"},
		{true, "a\x00", "bb", "x", "bb"},
		{false, "", "", "c", "bbc"},
		{true, "bb", "D", "x", "Dc"},
		{true, "bb", "E", "y", "Dcy"},
		{true, "", "F", "x", "Dcyx"},
		{true, "stale", "", "", "Dcyx"},
		{true, "Dcyx", "", "", ""},
	} {
		f.check(f.update([]store.Update{{
			Name: "update", Rewrite: step.rewrite, Old: []byte(step.old), New: []byte(step.next), Added: []byte(step.added), ExpireAt: f.later,
		}}))
		if got := f.get("update"); got != step.want {
			f.Fatalf("after %+v it holds %q", step, got)
		}
	}
	f.check(f.Scan(f.Context(), "update", func(names []string) {
		if len(names) > 0 {
			f.Error("an emptied string is still there")
		}
	}))
}

func exactness(f fixture) {
	f.check(f.Put(f.Context(), "exact 1", []byte("theirs"), f.later))
	exact, err := f.Update(f.Context(), []store.Update{
		{Name: "exact 1", Rewrite: true, New: []byte("mine"), ExpireAt: f.later}, {Name: "exact 2", Added: []byte("mine"), ExpireAt: f.later},
	})
	if f.check(err); !slices.Equal(exact, []bool{false, false}) {
		f.Errorf("exact: %v", exact)
	}
}

func racingUpdates(f fixture) {
	var want []byte
	var writers sync.WaitGroup
	for writer := range byte(8) {
		want = append(want, slices.Repeat([]byte{writer}, 50)...)
		writers.Go(func() {
			for range 50 {
				old := []byte(f.get("race"))
				next := slices.Sorted(slices.Values(append(slices.Clone(old), writer)))
				if err := f.update([]store.Update{{Name: "race", Rewrite: true, Old: old, New: next, Added: []byte{writer}, ExpireAt: f.later}}); err != nil {
					f.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if got := slices.Sorted(slices.Values([]byte(f.get("race")))); !slices.Equal(got, want) {
		f.Errorf("it holds %v", got)
	}
}

func lists(f fixture) {
	f.check(f.Push(f.Context(), []store.Push{{Name: "list", Items: []string{"a", "b"}, ExpireAt: f.later}, {Name: "list2", Items: []string{"b"}, ExpireAt: f.later}}))
	f.check(f.Push(f.Context(), []store.Push{{Name: "list", Items: []string{"c", "b", "d"}, ExpireAt: f.later}}))
	f.check(f.Remove(f.Context(), []store.Item{{Name: "list", Value: "b"}, {Name: "no list", Value: "b"}}))
	lengths, err := f.Lengths(f.Context(), []string{"list", "list2", "no list"})
	f.check(err)
	items, err := f.Items(f.Context(), []store.Span{{Name: "list", Start: 0, End: 2}, {Name: "list", Start: 2, End: 9}, {Name: "no list", End: 1}})
	f.check(err)
	if got := fmt.Sprint(lengths, items); got != "[3 1 0] [[a c] [d] []]" {
		f.Errorf("got %s", got)
	}
}

func modes(f fixture) {
	for mode, want := range map[store.Mode]map[string]int64{
		store.Raise:     {"short": 20, "long": 30, "other": 30, "past": 30, "new": 20},
		store.Overwrite: {"short": 20, "long": 20, "other": 30, "new": 20},
	} {
		name := "mode " + string(mode)
		f.check(f.WriteHashes(f.Context(), []store.HashWrite{{Name: name, Mode: store.Raise, Groups: []store.Group{
			{ExpireAt: f.later + 10, Fields: []string{"short"}}, {ExpireAt: f.later + 30, Fields: []string{"long", "other", "past"}},
		}}}))
		f.check(f.WriteHashes(f.Context(), []store.HashWrite{{Name: name, Mode: mode, Groups: []store.Group{
			{ExpireAt: f.later + 20, Fields: []string{"short", "long", "new"}}, {ExpireAt: 5, Fields: []string{"past", "never"}},
		}}}))
		if got := f.hash(name); !maps.Equal(got, want) {
			f.Errorf("%s leaves %v", mode, got)
		}
		if sizes, err := f.Sizes(f.Context(), []string{name, "no hash"}); err != nil || !slices.Equal(sizes, []int64{int64(len(want)), 0}) {
			f.Errorf("%s leaves sizes of %v, %v", mode, sizes, err)
		}
	}
}

func wideHash(f fixture) {
	fields := make([]string, 10_000)
	for i := range fields {
		fields[i] = fmt.Sprint("field-", i)
	}
	for _, keep := range []int{len(fields), 4500} {
		f.check(f.WriteHashes(f.Context(), []store.HashWrite{{Name: "wide", Mode: store.Overwrite, Groups: []store.Group{{ExpireAt: f.later + int64(keep), Fields: fields[:keep]}, {Fields: fields[keep:]}}}}))
		if got := f.hash("wide"); len(got) != keep || got[fields[keep-1]] != int64(keep) {
			f.Errorf("it has %d fields, want %d", len(got), keep)
		}
	}
}

func fences(f fixture) {
	write := func(token string, deadline time.Duration, fields ...string) error {
		return f.WriteHashes(f.Context(), []store.HashWrite{{
			Name: "fenced", Mode: store.Raise, Groups: []store.Group{{ExpireAt: f.later, Fields: fields}},
			Fence: &store.Fence{Name: "partition", Token: token, Deadline: time.Now().Add(deadline)},
		}})
	}
	f.check(write("01", store.FenceSpan, "first"))
	f.check(write("01", store.FenceSpan, "second"))
	f.check(write("10", store.FenceSpan)) // It changes nothing, and still shuts the earlier out.
	for _, err := range []error{write("02", store.FenceSpan, "earlier"), write("11", -2*time.Second, "late")} {
		if !errors.Is(err, store.ErrFenced) {
			f.Errorf("got %v", err)
		}
	}
	if got := f.hash("fenced"); !maps.Equal(got, map[string]int64{"first": 0, "second": 0}) {
		f.Errorf("it holds %v", got)
	}
}

func expiry(f fixture) {
	soon := time.Now().Unix() + 2
	f.check(f.Put(f.Context(), "brief put", []byte("x"), soon))
	f.check(f.update([]store.Update{
		{Name: "brief swap", Rewrite: true, New: []byte("x"), ExpireAt: soon}, {Name: "brief append", Added: []byte("x"), ExpireAt: soon},
		{Name: "lasting", Added: []byte("x"), ExpireAt: f.later},
	}))
	f.check(f.update([]store.Update{{Name: "lasting", Added: []byte("y"), ExpireAt: soon}}))
	f.check(f.Push(f.Context(), []store.Push{{Name: "brief list", Items: []string{"x"}, ExpireAt: soon}}))
	err := f.WriteHashes(f.Context(), []store.HashWrite{{Name: "brief hash", Mode: store.Raise, Groups: []store.Group{{ExpireAt: soon, Fields: []string{"x"}}}}})
	if errors.Is(err, store.ErrNoExpiringFields) {
		err = f.WriteSets(f.Context(), []store.SetWrite{{Name: "brief set", Mode: store.Raise, Members: []store.Member{{Name: "x", ExpireAt: soon}}}})
	}
	f.check(err)
	left := func() (n int) {
		f.check(f.Scan(f.Context(), "brief", func(names []string) { n += len(names) }))
		return n
	}
	if n := left(); n != 5 && time.Now().Unix() < soon {
		f.Fatalf("%d of 5 were written", n)
	}
	for left() > 0 {
		if time.Now().Unix() > soon+30 {
			f.Fatalf("%d have not expired", left())
		}
		time.Sleep(50 * time.Millisecond)
	}
	if got := f.get("lasting"); got != "xy" {
		f.Errorf("an append shortened a string's life: it holds %q", got)
	}
}

func scan(f fixture) {
	var updates []store.Update
	var names []string
	for i := range 3000 {
		names = append(names, fmt.Sprint("scan:", i))
		updates = append(updates, store.Update{Name: names[i], Rewrite: true, New: []byte(names[i]), ExpireAt: f.later})
	}
	f.check(f.update(updates))
	found := map[string]bool{}
	f.check(f.Scan(f.Context(), "scan:", func(names []string) {
		for _, name := range names {
			found[name] = true
		}
	}))
	values, err := f.Get(f.Context(), append(names, "scan:absent"))
	f.check(err)
	for i, name := range names {
		if !found[name] || string(values[i]) != name {
			f.Fatalf("%s: found %v, holding %q", name, found[name], values[i])
		}
	}
	if len(found) != len(names) || values[len(names)] != nil {
		f.Errorf("found %d names, and %q under an absent one", len(found), values[len(names)])
	}
}

// Kvrocks closes the gaps in a list from whichever end is nearer.
func longLists(f fixture) {
	random := rand.New(rand.NewPCG(1, 2))
	var want []string
	for range 100 {
		items := []string{""}
		for range 10 {
			items = append(items, strconv.Itoa(random.IntN(200)))
		}
		gone := strconv.Itoa(random.IntN(200))
		f.check(f.Push(f.Context(), []store.Push{{Name: "long list", Items: items, ExpireAt: f.later}}))
		f.check(f.Remove(f.Context(), []store.Item{{Name: "long list", Value: gone}}))
		want = slices.DeleteFunc(append(want, items...), func(item string) bool { return item == gone })
		if got := must.Get(f.Items(f.Context(), []store.Span{{Name: "long list", End: 9999}}))[0]; !slices.Equal(got, want) {
			f.Fatalf("without %s it holds %q, want %q", gone, got, want)
		}
	}
}

func records(f fixture) {
	s := f.Store.(store.Sharded)
	for _, step := range []struct {
		old, next string
		done      bool
	}{{"", "a", true}, {"", "b", false}, {"a", "b", true}, {"a", "b", true}, {"a", "c", false}} {
		if done := must.Get(s.Swap(f.Context(), []store.Swap{{Name: "record", Old: []byte(step.old), New: []byte(step.next)}})); done != step.done {
			f.Errorf("%+v is done: %t", step, done)
		}
	}
	note := store.Note[struct{ N int }]{In: s, Name: "note", Version: 1}
	f.check(note.Save(f.Context(), struct{ N int }{7}, time.Unix(f.later, 0)))
	saved := must.Get(note.Load(f.Context()))
	if f.check(note.Delete(f.Context())); saved.N != 7 || f.get("note") != "" {
		f.Errorf("the note held %v, and then %q", saved, f.get("note"))
	}
}

// Writers add one byte each to many strings, so a string has each length once.
func racingBatches(f fixture) {
	const writers, rounds = 4, 25
	names := make([]string, 200)
	for i := range names {
		names[i] = fmt.Sprint("batch ", i)
	}
	var group sync.WaitGroup
	var lengths sync.Map
	for writer := range byte(writers) {
		group.Go(func() {
			for range rounds {
				var updates []store.Update
				for i, old := range must.Get(f.Get(f.Context(), names)) {
					updates = append(updates, store.Update{Name: names[i], Rewrite: true, Old: old, New: slices.Concat(old, []byte{writer}), Added: []byte{writer}, ExpireAt: f.later})
				}
				for i, exact := range must.Get(f.Update(f.Context(), updates)) {
					if !exact {
						continue
					}
					if _, taken := lengths.LoadOrStore([2]int{i, len(updates[i].New)}, true); taken {
						f.Errorf("two writers were told that %s held their %d bytes", names[i], len(updates[i].New))
					}
				}
			}
		})
	}
	group.Wait()
	for i, value := range must.Get(f.Get(f.Context(), names)) {
		for writer := range byte(writers) {
			if n := bytes.Count(value, []byte{writer}); n != rounds {
				f.Fatalf("%s has %d of a writer's %d bytes", names[i], n, rounds)
			}
		}
	}
}
