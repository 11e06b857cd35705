package identitymatch

import (
	"slices"
	"sync"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// candidates lists the packages that a request is about. Walking a thousand
// packages costs more than the seal, so it keeps each seller's list for as long
// as the catalog stays the same.
type candidates struct {
	mu       sync.Mutex
	snapshot *catalog.Snapshot
	sellers  map[seller.URL]sellerPackages
}

// sellerPackages is a seller's active packages, and the index of each.
type sellerPackages struct {
	refs   []catalog.Ref
	places map[catalog.PackageID]int
}

// Up to maxDirectLookups ids are looked up in the catalog itself. That
// avoids rebuilding a large seller's list after each change.
const maxDirectLookups = 32

// of returns the seller's active packages among those asked for, each once, or
// all of them when asked is nil. The caller must not modify the result.
func (c *candidates) of(snapshot *catalog.Snapshot, url seller.URL, asked []catalog.PackageID) []catalog.Ref {
	if asked == nil {
		return c.sellerPackages(snapshot, url).refs
	}
	refs := make([]catalog.Ref, 0, len(asked))
	if len(asked) <= maxDirectLookups {
		for _, id := range asked {
			if p, ok := snapshot.Package(catalog.Ref{Seller: url, ID: id}); ok && p.Status == policy.Active && !slices.Contains(refs, p.Ref) {
				refs = append(refs, p.Ref)
			}
		}
		return refs
	}
	offered := c.sellerPackages(snapshot, url)
	seen := make([]bool, len(offered.refs))
	for _, id := range asked {
		if place, ok := offered.places[id]; ok && !seen[place] {
			refs, seen[place] = append(refs, offered.refs[place]), true
		}
	}
	return refs
}

func (c *candidates) sellerPackages(snapshot *catalog.Snapshot, url seller.URL) sellerPackages {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot != snapshot {
		c.snapshot, c.sellers = snapshot, map[seller.URL]sellerPackages{}
	}
	offered, known := c.sellers[url]
	if known {
		return offered
	}
	offered.places = map[catalog.PackageID]int{}
	for p := range snapshot.SellerPackages(url) {
		if p.Status == policy.Active {
			offered.places[p.ID], offered.refs = len(offered.refs), append(offered.refs, p.Ref)
		}
	}
	if len(offered.refs) > 0 { // Sellers that the catalog does not know must not fill the map.
		c.sellers[url] = offered
	}
	return offered
}
