package tracker

import (
	"context"
	"errors"
	"slices"

	"example.com/capline/internal/engine/offer"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Offer answers as Identity Match does. Of one seller's packages it returns those that are registered
// and active, on which none of a user's identities is capped, and that policies with Per or Strict allow.
//
// nonce is that of the token which the answer will carry, and must be new. Under a strict policy
// the answer holds what it offers until exposures with that nonce are recorded, or for two minutes.
func (t *Tracker) Offer(ctx context.Context, keys []identity.Key, packages []catalog.Ref, nonce event.Nonce) ([]catalog.Ref, error) {
	snapshot := t.Catalog()
	keys = slices.DeleteFunc(slices.Clone(keys), func(key identity.Key) bool { return snapshot.Identity(key).Block == catalog.Blocked })
	switch {
	case nonce == "":
		return nil, errors.New("an offer needs the nonce of its token")
	case slices.ContainsFunc(packages, func(p catalog.Ref) bool { return p.Seller != packages[0].Seller }):
		return nil, errors.New("an offer is for the packages of one seller")
	}
	capped, err := t.Caps.Under(snapshot).AnyCapped(ctx, keys, packages)
	if err != nil {
		return nil, err
	}
	var allowed []catalog.Ref
	for i, ref := range packages {
		p, registered := snapshot.Package(ref)
		// Without an identity nothing can be counted.
		uncountable := len(keys) == 0 && slices.ContainsFunc(p.Labels, func(label policy.Label) bool { return snapshot.Rule(label) != nil })
		if registered && p.Status == policy.Active && !capped[i] && !uncountable {
			allowed = append(allowed, ref)
		}
	}
	return t.offerer.Offer(ctx, snapshot, offer.Request{Identities: keys, Packages: allowed, Nonce: nonce})
}
