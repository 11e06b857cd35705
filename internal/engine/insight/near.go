package insight

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"example.com/capline/pkg/catalog"
)

// Near returns the registered package that an unregistered one was probably meant to be: the
// seller's with the most similar id, or else the same id at the most similar seller. It may be nil.
func Near(snapshot *catalog.Snapshot, ref catalog.Ref) *catalog.Ref {
	var best *catalog.Ref
	// Swapping two letters takes two edits. More than three make another name.
	limit := min(3, (len(ref.ID)+1)/2)
	id := strings.ToLower(string(ref.ID))
	for p := range snapshot.SellerPackages(ref.Seller) {
		if max(len(p.ID)-len(id), len(id)-len(p.ID)) > limit {
			continue
		}
		if edits := levenshtein.ComputeDistance(id, strings.ToLower(string(p.ID))); edits <= limit {
			best, limit = new(p.Ref), edits-1
		}
	}
	if best != nil {
		return best
	}
	for p := range snapshot.Packages(catalog.Ref{}) {
		if p.ID != ref.ID {
			continue
		}
		if edits := levenshtein.ComputeDistance(string(ref.Seller), string(p.Seller)); best == nil || edits < limit {
			best, limit = new(p.Ref), edits
		}
	}
	return best
}
