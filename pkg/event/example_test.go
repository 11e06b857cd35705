package event_test

import (
	"fmt"

	"example.com/capline/pkg/event"
)

func ExampleDecoder_Exposure() {
	var decoder event.Decoder
	e, err := decoder.Exposure([]byte(`{"v": 1, "impression_id": "8c9e2f3a", "at": 1798873200000,
		"seller_agent_url": "Seller-A.example", "package_id": "pkg-42",
		"identities": ["140f39b05a2d9de451b9b7ad2d1f4a26"]}`), event.JSON)
	fmt.Println(e.Package.Field(), e.Identities, err)

	e.ID = ""
	_, err = decoder.Exposure(e.Append(nil), event.MessagePack)
	fmt.Println(err)
	// Output:
	// https://seller-a.example/:pkg-42 [140f39b05a2d9de451b9b7ad2d1f4a26] <nil>
	// invalid_field: impression_id: must have 1 to 512 bytes, and has 0
}
