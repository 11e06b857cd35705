package kafka_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/stream"
)

func TestSearchFindsWhatAScanOfTheHistoryDoes(t *testing.T) {
	k := startKafka(t)
	feed := k.catalog()
	k.transact(stream.PolicyChanges, kgo.TryAbort, encoded(put("campaign:7")))
	label := func(n int) policy.Label { return policy.Label(fmt.Sprint("campaign:", n%300)) }
	var changes []catalog.Change
	for n := range 3000 {
		ref := catalog.Ref{Seller: seller.URL(fmt.Sprintf("https://s%d.example/", n%7)), ID: catalog.PackageID(fmt.Sprint(n % 500))}
		changes = append(changes, put(label(n)), catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref, Labels: []policy.Label{label(n + 1), label(n + 2)}}})
	}
	last, err := feed.Append(t.Context(), changes...)
	check(t, err)
	all, err := feed.History(t.Context(), 0, last-100)
	check(t, err)
	for filter, picks := range map[kafka.Filter]func(catalog.Change) bool{
		{}:                     func(c catalog.Change) bool { return c.Kind != "" },
		{Policy: "campaign:7"}: func(c catalog.Change) bool { return c.Label == "campaign:7" },
		{Label: "campaign:7"}: func(c catalog.Change) bool {
			return c.Label == "campaign:7" || slices.Contains(c.Package.Labels, "campaign:7")
		},
		{Label: "never:used"}:                         func(catalog.Change) bool { return false },
		{Seller: "https://s3.example/", Package: "3"}: func(c catalog.Change) bool { return c.Package.Seller == "https://s3.example/" && c.Package.ID == "3" },
	} {
		const limit = 20
		var want, got []catalog.Revision
		for _, c := range slices.Backward(all) {
			if picks(c) && len(want) < limit {
				want = append(want, c.Revision)
			}
		}
		found, err := feed.Search(t.Context(), filter, last-100, limit)
		check(t, err)
		for _, c := range found {
			got = append(got, c.Revision)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v finds %v, not %v", filter, got, want)
		}
	}
}
