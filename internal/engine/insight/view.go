package insight

import (
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/identity"
)

// hides reports whether an impression has none of the labels to which the inspection is limited.
func (in *inspector) hides(i logformat.Impression) bool {
	return in.limited && len(in.labels.of(i)) == 0
}

// countShown counts those of an identity's impressions that are not hidden.
func (in *inspector) countShown(key identity.Key) (n int) {
	for i := range in.history.Impressions(key) {
		if !in.hides(i) {
			n++
		}
	}
	return n
}

// limitStored keeps only whether cap state is right for the labels that are shown. An entry may hold any label's cap.
func (in *inspector) limitStored() {
	if in.limited {
		wrong := slices.ContainsFunc(in.Labels, func(s api.Standing) bool { return !s.StoredAgrees })
		in.Stored = api.Stored{Agrees: !wrong, Differences: []api.Difference{}}
	}
}
