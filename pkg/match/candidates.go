package match

import (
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
	active   map[seller.URL][]catalog.Ref
}

// of returns the seller's active packages among those asked for, each once, or
// all of them when asked is nil. The caller must not modify the result.
func (c *candidates) of(snapshot *catalog.Snapshot, url seller.URL, asked []catalog.PackageID) []catalog.Ref {
	if asked == nil {
		return c.all(snapshot, url)
	}
	refs, seen := make([]catalog.Ref, 0, len(asked)), make(map[catalog.PackageID]bool, len(asked))
	for _, id := range asked {
		if p, ok := snapshot.Package(catalog.Ref{Seller: url, ID: id}); ok && p.Status == policy.Active && !seen[id] {
			refs, seen[id] = append(refs, p.Ref), true
		}
	}
	return refs
}

func (c *candidates) all(snapshot *catalog.Snapshot, url seller.URL) []catalog.Ref {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot != snapshot {
		c.snapshot, c.active = snapshot, map[seller.URL][]catalog.Ref{}
	}
	refs, known := c.active[url]
	if known {
		return refs
	}
	for p := range snapshot.SellerPackages(url) {
		if p.Status == policy.Active {
			refs = append(refs, p.Ref)
		}
	}
	if len(refs) > 0 { // Sellers that the catalog does not know must not fill the map.
		c.active[url] = refs
	}
	return refs
}
