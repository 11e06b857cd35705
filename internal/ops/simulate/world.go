package simulate

import (
	"fmt"
	"math/rand/v2"
	"time"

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
	// breakShare of visits are an ad break.
	breakShare = 0.25
	// togetherShare of arrivals are at up to maxTogether sellers within one serve window.
	togetherShare = 0.1
	maxTogether   = 3
	// slowShare of visits fire their pixels late.
	slowShare = 0.1
	// retriedShare of pixels are sent twice.
	retriedShare = 0.01
)

var oneDay = policy.Window{Interval: 1, Unit: policy.Days}

// identityTypes are those of a user who has the most.
var identityTypes = []identity.Type{identity.RampID, identity.ID5, identity.MAID}

// world is a run's campaign, sellers and users.
type world struct {
	// Label is the campaign's.
	Label policy.Label

	run     string
	traffic Config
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
	w := &world{run: uuid.NewString()[:8], traffic: config}
	w.Label = policy.Label("simulation:" + w.run)
	register := func(url seller.URL, name string, label policy.Label) catalog.Ref {
		ref := catalog.Ref{Seller: url, ID: catalog.PackageID(name + "-" + w.run)}
		w.catalog.Packages = append(w.catalog.Packages, catalog.Package{Ref: ref, Labels: []policy.Label{label}})
		return ref
	}
	w.catalog.Policies = []api.Policy{{Label: w.Label, Policy: config.Policy()}, {Label: w.Label + ":probe", Policy: policy.Policy{Max: 1, Window: oneDay}}}
	for n := range config.Sellers {
		p, name := publisher{ignores: n >= config.Sellers-config.Ignoring}, "seller"
		if p.ignores {
			name = "ignores-caps"
		}
		p.url = seller.URL(fmt.Sprintf("https://%s-%d.simulation.example/", name, n+1))
		for i := range config.Packages {
			p.packages = append(p.packages, register(p.url, fmt.Sprint("pkg", i+1), w.Label).ID)
		}
		w.sellers = append(w.sellers, p)
	}
	// The probe is registered last, so a program that knows it knows the rest.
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

// visit is one user's chance to see ads at one seller, which asks Identity Match once.
type visit struct {
	publisher
	user int
	// identities is empty for an anonymous visit.
	identities []trustedmatch.Identity
	// slots is how many of the seller's packages there is room for.
	slots   int
	delay   time.Duration
	retried bool
}

// randomArrival returns one user's visits within one serve window.
func (w *world) randomArrival() []visit {
	// Squaring gives the first tenth of the users a third of the visits.
	draw := rand.Float64()
	user, first := int(draw*draw*float64(w.traffic.Users)), rand.IntN(len(w.sellers))
	visits := make([]visit, 1)
	if rand.Float64() < togetherShare {
		visits = make([]visit, min(maxTogether, len(w.sellers)))
	}
	for i := range visits {
		visits[i] = w.randomVisit(user, w.sellers[(first+i)%len(w.sellers)])
	}
	return visits
}

func (w *world) randomVisit(user int, at publisher) visit {
	v := visit{publisher: at, user: user, slots: 1, retried: rand.Float64() < retriedShare}
	if rand.Float64() < breakShare {
		v.slots = min(w.traffic.Slots, len(at.packages))
	}
	if rand.Float64() < slowShare {
		v.delay = rand.N(w.traffic.SlowPixels + 1)
	}
	if rand.Float64() < anonymousShare {
		return v
	}
	if v.identities = w.User(user); rand.IntN(100) < w.traffic.Apart {
		v.identities = v.identities[rand.IntN(len(v.identities)):][:1]
	}
	return v
}
