package offer

import (
	"sync"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// candidate is a package of a request that has labels which are counted when asked.
type candidate struct {
	// index is its place among the request's packages.
	index  int
	labels []policy.Label
}

// countedLabels keeps, for as long as the catalog stays the same, which labels of
// each seller's packages are counted when asked. Most sellers have none.
type countedLabels struct {
	mu       sync.Mutex
	snapshot *catalog.Snapshot
	sellers  map[seller.URL]map[catalog.PackageID][]policy.Label
}

// among returns the candidates among one seller's registered packages.
func (c *countedLabels) among(snapshot *catalog.Snapshot, packages []catalog.Ref) (found []candidate) {
	if len(packages) == 0 || !snapshot.CountsWhenAsked() {
		return nil
	}
	labels := c.of(snapshot, packages[0].Seller)
	for i := 0; i < len(packages) && len(labels) > 0; i++ {
		if counted := labels[packages[i].ID]; counted != nil {
			found = append(found, candidate{i, counted})
		}
	}
	return found
}

func (c *countedLabels) of(snapshot *catalog.Snapshot, url seller.URL) map[catalog.PackageID][]policy.Label {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot != snapshot {
		c.snapshot, c.sellers = snapshot, map[seller.URL]map[catalog.PackageID][]policy.Label{}
	}
	if c.sellers[url] == nil {
		c.sellers[url] = map[catalog.PackageID][]policy.Label{}
		for p := range snapshot.SellerPackages(url) {
			for _, label := range p.Labels {
				if rule := snapshot.Rule(label); rule != nil && rule.Policy().CountsWhenAsked() {
					c.sellers[url][p.ID] = append(c.sellers[url][p.ID], label)
				}
			}
		}
	}
	return c.sellers[url]
}
