package testkit

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"

	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Key returns one of a made-up user's identities.
func Key(user, kind int) identity.Key {
	sum := sha256.Sum256(fmt.Append(nil, user, kind))
	return identity.Key(sum[:identity.KeySize])
}

// Package returns a made-up package.
func Package(n int) catalog.Ref {
	return catalog.Ref{Seller: "https://seller-a.example/", ID: catalog.PackageID(fmt.Sprint("pkg-", n))}
}

// Limit is the change that allows a label so many impressions in 21 days.
func Limit(label policy.Label, most int) catalog.Change {
	return catalog.Change{Kind: catalog.PutPolicy, Label: label, Policy: policy.Policy{Window: policy.Window{Interval: 21, Unit: policy.Days}, Max: most}}
}

// Register is the change that gives Package(n) some labels.
func Register(n int, labels ...policy.Label) catalog.Change {
	return catalog.Change{Kind: catalog.PutPackage, Package: catalog.Package{Ref: Package(n), Labels: labels}}
}

// Traffic makes events of the last ten days, oldest first, on the first so many
// packages. Each user has three identities, which come and go.
func Traffic(events, users, packages int) []event.Exposure {
	const span = 10 * 24 * time.Hour
	random, start := rand.New(rand.NewPCG(1, 0)), time.Now().Add(-span)
	all := make([]event.Exposure, events)
	for n := range all {
		user := random.IntN(users)
		all[n] = event.Exposure{
			ID: fmt.Sprint("imp-", n), At: start.Add(span / time.Duration(events) * time.Duration(n)).UnixMilli(),
			Package: Package(random.IntN(packages)), Nonce: event.Nonce(fmt.Sprintf("%016x", random.Uint64())),
		}
		for len(all[n].Identities) == 0 {
			for kind := range 3 {
				if random.Float64() < 0.8 {
					all[n].Identities = append(all[n].Identities, Key(user, kind))
				}
			}
		}
	}
	return all
}
