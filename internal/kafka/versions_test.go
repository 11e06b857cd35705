package kafka_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"example.com/capline/internal/kafka"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func TestAChangeWhoseConditionFailsShowsToNoReader(t *testing.T) {
	k := startKafka(t)
	feed := k.catalog()
	ref := catalog.Ref{Seller: "https://a.example/", ID: "1"}
	playFor := func(hours int, condition catalog.Version) catalog.Change {
		return catalog.Change{Kind: catalog.PutPackage, By: "ana", If: condition, Package: catalog.Package{Ref: ref, PlayWindow: policy.Window{Interval: hours, Unit: policy.Hours}}}
	}
	first, _ := feed.Version(playFor(1, ""), must.Get(feed.Append(t.Context(), playFor(1, catalog.Absent))))
	stalePolicy := put("a:b")
	stalePolicy.If = first
	last, refused, err := feed.AppendIf(t.Context(), playFor(2, first), playFor(3, first), playFor(4, catalog.Absent), stalePolicy,
		catalog.Change{Kind: catalog.DeletePackage, If: first, Package: catalog.Package{Ref: ref}})
	if err != nil || !slices.Equal(refused, []int{1, 2, 3, 4}) {
		t.Fatalf("refused %v: %v", refused, err)
	}
	if then, changed := feed.Version(playFor(1, ""), 1); then != first || changed != 1 {
		t.Errorf("at revision 1 the version is %s, of revision %d", then, changed)
	}

	for _, snapshot := range []*catalog.Snapshot{feed.Snapshot(), k.catalog().Snapshot(), must.Get(feed.SnapshotAt(t.Context(), last))} {
		if p, _ := snapshot.Package(ref); p.PlayWindow.Interval != 2 || snapshot.Rule("a:b") != nil {
			t.Errorf("a catalog has %+v and the policy %v", p, snapshot.Rule("a:b"))
		}
	}
	found := must.Get(feed.Search(t.Context(), kafka.Filter{}, last, 10))
	if replaced := must.Get(feed.Replaced(t.Context(), found)); len(found) != 2 || found[0].By != "ana" || replaced[0].Revision != 1 || replaced[1].Kind != "" {
		t.Errorf("the history has %+v, which replaced %+v", found, replaced)
	}

	outline := k.Outline()
	ctx, stop := context.WithCancel(t.Context())
	followed := make(chan error)
	go func() { followed <- outline.Follow(ctx) }()
	check(t, outline.Sync(ctx, time.Now()))
	if got := outline.PlayWindow(ref, time.Now().Add(time.Minute)); got != 2*time.Hour {
		t.Errorf("the outline has a play window of %s", got)
	}
	stop()
	check(t, <-followed)
}
