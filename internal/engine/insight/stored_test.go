package insight_test

import (
	"slices"
	"testing"
	"time"

	"example.com/capline/pkg/api"
	"example.com/capline/pkg/capstate"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

func TestAnInspectionNamesTheLabelThatIsStoredWrongly(t *testing.T) {
	w := newWorld(t, putPolicy(campaign, limit(1, "1d")), putPolicy(advertiser, limit(5, "1d")), putPackage(display, campaign), putPackage(audio, advertiser))
	w.caps = capstate.NewIn(w.store, capstate.Labels, func() *catalog.Snapshot { return w.snapshot })
	w.show(time.Hour, display, "a")
	w.show(time.Hour, audio, "a")
	until := noon.Add(12 * time.Hour)
	if err := w.caps.RecordLabelCap(t.Context(), keyOf("a"), []policy.Label{campaign, advertiser}, until); err != nil {
		t.Fatal(err)
	}
	in := w.inspect("a")
	want := []api.Difference{{Identity: 1, Field: catalog.Field(advertiser), Stored: until}}
	if in.Stored.Agrees || in.Stored.Entries != 2 || !slices.Equal(in.Stored.Differences, want) || !in.Labels[0].StoredAgrees || in.Labels[1].StoredAgrees {
		t.Errorf("got %+v and %+v", in.Stored, in.Labels)
	}
}
