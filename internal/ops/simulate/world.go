package simulate

import (
	"fmt"
	"math/rand/v2"

	"github.com/google/uuid"

	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
	"example.com/capline/pkg/seller"
)

// How visits go.
const (
	// anonymousShare of visits have no identity, and their impressions are context-only.
	anonymousShare = 0.05
	// presentShare is the chance that a visit carries a given one of its user's identities.
	presentShare = 0.8
	// retriedShare of pixels are sent twice.
	retriedShare = 0.01
)

// identityTypes are those of a user who has the most.
var identityTypes = []identity.Type{identity.RampID, identity.ID5, identity.MAID}

// world is a run's campaign, sellers and users.
type world struct {
	// Label is the campaign's.
	Label policy.Label

	run     string
	users   int
	sellers []publisher
	// probe is a package with a label of its own that allows one impression.
	probe   catalog.Ref
	catalog api.File
}

type publisher struct {
	url      seller.URL
	packages []catalog.PackageID
	ignores  bool
}

func newWorld(config Config) *world {
	w := &world{run: uuid.NewString()[:8], users: config.Users}
	w.Label = policy.Label("simulation:" + w.run)
	daily := func(label policy.Label, most int) {
		p := policy.Policy{Max: most, Window: policy.Window{Interval: 1, Unit: policy.Days}}
		w.catalog.Policies = append(w.catalog.Policies, api.Policy{Label: label, Policy: p})
	}
	register := func(url seller.URL, name string, label policy.Label) catalog.Ref {
		ref := catalog.Ref{Seller: url, ID: catalog.PackageID(name + "-" + w.run)}
		w.catalog.Packages = append(w.catalog.Packages, catalog.Package{Ref: ref, Labels: []policy.Label{label}})
		return ref
	}
	daily(w.Label, config.Max)
	for n := range config.Sellers {
		p, name := publisher{ignores: n >= config.Sellers-config.Ignoring}, "seller"
		if p.ignores {
			name = "ignores-caps"
		}
		p.url = seller.URL(fmt.Sprintf("https://%s-%d.simulation.example/", name, n+1))
		p.packages = []catalog.PackageID{register(p.url, "display", w.Label).ID, register(p.url, "video", w.Label).ID}
		w.sellers = append(w.sellers, p)
	}
	// The probe is registered last, so a program that knows it knows the rest.
	daily(w.Label+":probe", 1)
	w.probe = register("https://probe.simulation.example/", "probe", w.Label+":probe")
	return w
}

// User returns the identities of the n-th user, from 0. The first visits most, and has all three.
func (w *world) User(n int) []trustedmatch.Identity {
	identities := make([]trustedmatch.Identity, len(identityTypes)-n%len(identityTypes))
	for i := range identities {
		identities[i] = trustedmatch.Identity{Type: identityTypes[i].String(), Token: fmt.Sprintf("sim-%s-%d-%c", w.run, n, 'a'+i)}
	}
	return identities
}

// stranger returns a user who has never been seen.
func (w *world) stranger() []trustedmatch.Identity {
	return []trustedmatch.Identity{{Type: identity.RampID.String(), Token: "sim-" + uuid.NewString()}}
}

// visit is one chance to show an ad.
type visit struct {
	publisher
	pkg catalog.PackageID
	// identities is empty for an anonymous visit.
	identities []trustedmatch.Identity
	retried    bool
}

func (w *world) randomVisit() visit {
	v := visit{publisher: w.sellers[rand.IntN(len(w.sellers))], retried: rand.Float64() < retriedShare}
	v.pkg = v.packages[rand.IntN(len(v.packages))]
	if rand.Float64() < anonymousShare {
		return v
	}
	// Squaring gives the first tenth of the users a third of the visits.
	draw := rand.Float64()
	all := w.User(int(draw * draw * float64(w.users)))
	for len(v.identities) == 0 {
		for _, id := range all {
			if rand.Float64() < presentShare {
				v.identities = append(v.identities, id)
			}
		}
	}
	return v
}
