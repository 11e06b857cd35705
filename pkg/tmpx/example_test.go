package tmpx_test

import (
	"fmt"
	"time"

	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/tmpx"
)

func Example() {
	key, _ := tmpx.GenerateKey("k1", time.Now())
	keys, _ := tmpx.NewKeySet(key)

	// At Identity Match.
	maid, _ := identity.ParseToken("maid:550e8400-e29b-41d4-a716-446655440000")
	token, _ := key.Seal(tmpx.NewPlaintext(time.Now(), "US", maid))

	// At the pixel.
	opened, _ := keys.Open(token)
	fmt.Println(opened.Country, identity.NewResolver().Keys(opened.Identities...))
	// Output: US [140f39b05a2d9de451b9b7ad2d1f4a26]
}
