package ingest_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/tmpx"
)

var twoDaysOld = must.Get(key.Seal(tmpx.NewPlaintext(time.Now().Add(-48*time.Hour), "US", rampID)))

func withPlayWindow(ref catalog.Ref, days int) catalog.Change {
	c := catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: ref}}
	if days > 0 {
		c.Package.PlayWindow = policy.Window{Interval: days, Unit: policy.Days}
	}
	return c
}

func TestAChangeOfPlayWindowHoldsForTheNextPixel(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{})
	feed := must.Get(e.kafka.Catalog(t.Context()))
	defer feed.Close()
	for _, days := range []int{0, 3, 1, 7, 0, 3} {
		must.Get(feed.Append(t.Context(), withPlayWindow(pkg, days)))
		want := map[bool]string{true: "200 accepted", false: "400 expired_token"}[days > 2]
		if got := e.get(tag + "&tmpx=" + twoDaysOld); got.String() != want {
			t.Errorf("under a play window of %d days: %s %s", days, got, got.body)
		}
	}
	other := catalog.Ref{Seller: pkg.Seller, ID: "web"}
	e.produce(sealedPixel("a", tag+"&tmpx="+twoDaysOld, time.Now()), sealedPixel("b", tagFor(other)+"&tmpx="+twoDaysOld, time.Now()))
	if e.total("pixels_total", "topic", "accepted") != 1 || e.total("refusals_total", "topic", "expired_token") != 1 {
		t.Error("the topic does not follow the play windows")
	}
}

func TestARegisteredSellerIsNamedDespiteAWrongSignature(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{})
	feed := must.Get(e.kafka.Catalog(t.Context()))
	defer feed.Close()
	must.Get(feed.Append(t.Context(), withPlayWindow(pkg, 0)))
	await(t, "the seller is named", func() bool {
		e.get("/imp?seller=ads.example&pkg=pkg-1&sig=wrong")
		return e.total("refusals_total", "bad_signature", string(pkg.Seller)) == 1
	})
	e.get(tag + "&imp_id=1")
	for _, result := range []string{"refused", "context_only"} {
		if got := e.total("seller_pixels_total", string(pkg.Seller), result); got != 1 {
			t.Errorf("%d are %s", got, result)
		}
	}
}

func TestTheOutlineGivesThePlayWindowsOfTheWholeCatalog(t *testing.T) {
	t.Parallel()
	e, random, began := start(t, ingest.Config{}), rand.New(rand.NewPCG(1, 2)), time.Now().Add(-time.Hour)
	feed, outline := must.Get(e.kafka.Catalog(t.Context())), e.kafka.Outline()
	defer feed.Close()
	go outline.Follow(t.Context()) //nolint:errcheck // Sync would fail too.
	anyPackage := func() catalog.Ref {
		return catalog.Ref{Seller: pkg.Seller, ID: catalog.PackageID(rune('a' + random.IntN(26)))}
	}
	var changes []catalog.Change
	for i := range 100 {
		c := withPlayWindow(anyPackage(), random.IntN(3))
		if c.At = began.UnixMilli() + int64(i+random.IntN(5)); i%7 == 0 {
			c.Kind = catalog.DeletePackage
		}
		changes = append(changes, c)
	}
	must.Get(feed.Append(t.Context(), changes...))
	check(t, outline.Sync(t.Context(), time.Now()))
	for range 5000 {
		ref, at := anyPackage(), began.Add(time.Duration(random.IntN(130)-10)*time.Millisecond)
		if got, want := outline.PlayWindow(ref, at), pixel.PlayWindowsIn(feed.Snapshot())(ref, at); got != want {
			t.Fatalf("%s at %v: got %v, want %v", ref.ID, at, got, want)
		}
	}
}

func TestIngestCountsAndSaysSoWhenItMayNotReadTheCatalog(t *testing.T) {
	t.Parallel()
	e := start(t, ingest.Config{})
	refuseFetches(e.broker)
	await(t, "the refusal is noticed", func() bool { return e.total("catalog_refused") == 1 })
	if got := e.get(tag + "&tmpx=" + token); got.String() != "200 accepted" {
		t.Errorf("a fresh token: %s", got)
	}
	if got := e.get(tag + "&tmpx=" + twoDaysOld); got.String() != "400 expired_token" || !strings.Contains(got.body, "lacks Read on the policy-changes") {
		t.Errorf("an old token: %s %s", got, got.body)
	}
}

// refuseFetches answers as a broker does to an account without Read.
func refuseFetches(broker *kfake.Cluster) {
	broker.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		response := request.ResponseKind().(*kmsg.FetchResponse)
		for _, topic := range request.(*kmsg.FetchRequest).Topics {
			refused := kmsg.FetchResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, p := range topic.Partitions {
				partition := kmsg.NewFetchResponseTopicPartition()
				partition.Partition, partition.ErrorCode = p.Partition, kerr.TopicAuthorizationFailed.Code
				refused.Partitions = append(refused.Partitions, partition)
			}
			response.Topics = append(response.Topics, refused)
		}
		return response, nil, true
	})
}
