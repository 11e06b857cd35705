package catalog_test

import (
	"fmt"
	"slices"
	"testing"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/policy"
)

// BenchmarkApply folds a history in which each package is relabelled ten times, and then one more change.
func BenchmarkApply(b *testing.B) {
	for _, packages := range []int{10_000, 100_000} {
		changes := make([]catalog.Change, 10*packages)
		for n := range changes {
			ref := catalog.Ref{Seller: pkgA.Seller, ID: catalog.PackageID(fmt.Sprint(n % packages))}
			changes[n] = put(int64(n), ref, policy.Label(fmt.Sprint("campaign:", (n+n/packages*10)%packages/10)), policy.Label(fmt.Sprint("advertiser:", n%100)))
		}
		s := empty.Apply(changes...)
		b.Run(fmt.Sprintf("packages=%d/history", packages), func(b *testing.B) {
			for b.Loop() {
				s := empty
				for batch := range slices.Chunk(changes, 1024) {
					s = s.Apply(batch...)
				}
			}
		})
		b.Run(fmt.Sprintf("packages=%d/one-more", packages), func(b *testing.B) {
			for n := 0; b.Loop(); n += 97 {
				s.Apply(changes[n%len(changes)])
			}
		})
	}
}
