package store_test

import (
	"maps"
	"sync"
	"time"

	"example.com/capline/pkg/store"
)

func counters(f fixture) {
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if err := f.Increment(f.Context(), []store.Increment{{Name: "counters", By: map[string]int64{"a": 1, "b\n": 1 << 40}, MaxFields: 3, ExpireAt: f.later}}); err != nil {
				f.Error(err)
			}
		})
	}
	writers.Wait()
	f.check(f.Increment(f.Context(), []store.Increment{
		{Name: "counters", By: map[string]int64{"a": 1, "c": 5, "d": 7}, MaxFields: 3, ExpireAt: f.later},
		{Name: "expired counters", By: map[string]int64{"a": 1}, MaxFields: 3, ExpireAt: time.Now().Unix() - 10},
	}))
	got, err := f.Counts(f.Context(), []string{"counters", "expired counters", "no counters"})
	f.check(err)
	if !maps.Equal(got[0], map[string]int64{"a": 21, "b\n": 20 << 40, "c": 5}) || len(got[1])+len(got[2]) > 0 {
		f.Errorf("got %v", got)
	}
}
