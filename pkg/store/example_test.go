package store_test

import (
	"context"
	"fmt"
	"time"

	"example.com/capline/pkg/store"
)

func ExampleUpdate() {
	ctx, tomorrow := context.Background(), time.Now().Add(24*time.Hour).Unix()
	s := store.NewMemory(time.Now)
	// Two writers have both read "". Neither loses the other's bytes.
	for _, mine := range []string{"a", "b"} {
		if _, err := s.Update(ctx, []store.Update{{Name: "log", Rewrite: true, New: []byte(mine), Added: []byte(mine), ExpireAt: tomorrow}}); err != nil {
			panic(err)
		}
	}
	values, err := s.Get(ctx, []string{"log"})
	fmt.Printf("%s %v\n", values, err)
	// Output: [ab] <nil>
}
