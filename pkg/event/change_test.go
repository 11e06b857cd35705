package event_test

import (
	"fmt"
	"testing"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/policy"
)

// BenchmarkDecodeCatalog reads 100,000 packages and 10,000 policies, as a program does when it starts.
func BenchmarkDecodeCatalog(b *testing.B) {
	var records [][]byte
	for n := range 100_000 {
		label := policy.Label(fmt.Sprint("campaign:", n/10))
		if n%10 == 0 {
			p := policy.Policy{Max: 5, Window: policy.Window{Interval: 7, Unit: policy.Days}}
			records = append(records, event.AppendChange(nil, catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: p}))
		}
		p := catalog.Package{Ref: catalog.Ref{Seller: "https://a.example/", ID: catalog.PackageID(fmt.Sprint("pkg-", n))}, Labels: []policy.Label{label, "advertiser:13"}}
		records = append(records, event.AppendChange(nil, catalog.Change{Kind: catalog.PutPackage, Package: p}))
	}
	for b.Loop() {
		var decoder event.Decoder
		for _, record := range records {
			must.Get(decoder.Change(record, event.MessagePack))
		}
	}
}
