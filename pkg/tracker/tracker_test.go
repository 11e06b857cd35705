package tracker_test

import (
	"strings"
	"testing"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/exposure"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/store"
	"example.com/capline/pkg/tracker"
)

// No package can be registered under such a seller, so its impressions would never count.
func TestAnExposureOfASellerThatIsNotCanonicalIsRefused(t *testing.T) {
	tr := tracker.New(store.NewMemory(time.Now), exposure.Config{})
	e := event.Exposure{ID: "1", At: time.Now().UnixMilli(), Package: catalog.Ref{Seller: "https://a.example", ID: "p"}, Identities: []identity.Key{{1}}}
	if _, err := tr.Record(t.Context(), e); err == nil || !strings.Contains(err.Error(), "seller.Parse") {
		t.Errorf("without the slash, got %v", err)
	}
	e.Package.Seller += "/"
	if outcomes, err := tr.Record(t.Context(), e); err != nil || outcomes[0] != exposure.Counted {
		t.Errorf("a package that is not registered yet gave %v and %v", outcomes, err)
	}
}
