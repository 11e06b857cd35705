package identitymatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/capline/internal/engine/offer"
	"example.com/capline/internal/support/trustedmatch"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/seller"
	"example.com/capline/pkg/tmpx"
)

// answer evaluates a request afresh, also when it repeats a request_id. A
// remembered "eligible" would outlive a cap.
func (s *Service) answer(ctx context.Context, r *trustedmatch.Request) (*trustedmatch.Response, error) {
	url, err := seller.Parse(r.Seller)
	if err != nil {
		return nil, r.Fail(trustedmatch.InvalidRequest, "seller_agent_url: "+err.Error())
	}
	if err := s.check(r); err != nil {
		return nil, r.Fail(trustedmatch.InvalidRequest, err.Error())
	}
	snapshot := s.catalog.Snapshot()
	user, packages := s.resolve(snapshot, url, r.Identities), s.candidates.of(snapshot, url, r.PackageIDs)
	if len(user.keys) == 0 && !s.config.ServeUnidentified {
		// Nothing could count this user's impressions, so no cap would ever hold.
		packages = withoutPolicy(snapshot, packages)
	}
	if s.Vouches != nil && !s.Vouches() && !s.config.ServeWhileRestoring {
		packages = withoutPolicy(snapshot, packages)
	}
	packages, err = s.uncapped(ctx, snapshot, user.keys, packages)
	if err != nil {
		return nil, err
	}
	// Sealing comes first, so that an answer that fails holds nothing.
	plain := tmpx.NewPlaintext(time.Now(), s.config.Country)
	chunks, err := s.seal(plain, user.tokens, func(t identity.Type) { s.countUnusable(snapshot, url, t, noRoom) })
	if err != nil {
		return nil, err
	}
	if snapshot.CountsWhenAsked() {
		packages = s.offerable(ctx, snapshot, offer.Request{Identities: user.keys, Packages: packages, Nonce: event.NewNonce(plain.Nonce)})
	}
	eligible := make([]catalog.PackageID, len(packages))
	for i, p := range packages {
		eligible[i] = p.ID
	}
	return &trustedmatch.Response{
		Type: trustedmatch.ResponseType, Status: "completed", RequestID: r.RequestID,
		Eligible: eligible, ServeWindow: int(s.config.ServeWindow.Seconds()), Chunks: chunks,
	}, nil
}

func (s *Service) check(r *trustedmatch.Request) error {
	var consent *struct {
		GDPR bool   `json:"gdpr"`
		TCF  string `json:"tcf_consent"`
		GPP  string `json:"gpp"`
	}
	switch {
	case r.RequestID == "":
		return errors.New("request_id is missing")
	case len(r.Identities) == 0 || len(r.Identities) > identity.MaxPerImpression:
		return fmt.Errorf("identities must hold 1 to %d entries", identity.MaxPerImpression)
	case slices.ContainsFunc(r.Identities, func(id trustedmatch.Identity) bool { return id.Type == "" }):
		return errors.New("identities: an entry has no uid_type")
	case len(r.Consent) > 0 && json.Unmarshal(r.Consent, &consent) != nil:
		return errors.New("consent must be an object, with a boolean gdpr and strings")
	case consent == nil && s.config.RequireConsent:
		return errors.New("consent is missing, and this provider requires it")
	case consent != nil && consent.GDPR && consent.TCF == "" && consent.GPP == "":
		return errors.New("consent says that the GDPR applies, and has no tcf_consent or gpp")
	}
	return nil
}

// readTimeout is far longer than a router waits, which is about 50 ms. It keeps
// requests from piling up behind a store that has frozen.
const readTimeout = time.Second

// uncapped lists the packages on which none of the identities is capped.
func (s *Service) uncapped(ctx context.Context, snapshot *catalog.Snapshot, keys []identity.Key, packages []catalog.Ref) ([]catalog.Ref, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	capped, err := s.caps.Under(snapshot).AnyCapped(ctx, keys, packages)
	if err != nil {
		return nil, fmt.Errorf("reading cap state: %w", err)
	}
	if !slices.Contains(capped, true) {
		return packages, nil
	}
	free := make([]catalog.Ref, 0, len(packages))
	for i, p := range packages {
		if !capped[i] {
			free = append(free, p)
		}
	}
	return free, nil
}

// seal puts as many of the tokens as fit into the provider's slots, and passes the others' types to leftOut.
func (s *Service) seal(plain tmpx.Plaintext, tokens []identity.Token, leftOut func(identity.Type)) ([]trustedmatch.Chunk, error) {
	if len(tokens) == 0 {
		return nil, nil
	}
	key := s.keys.Keys().SealingKey(plain.Created.Add(-s.config.KeyDelay))
	for _, token := range tokens {
		if plain.Identities = append(plain.Identities, token); key.SealedLength(plain) > len(s.config.Slots)*tmpx.SlotSize {
			plain.Identities = plain.Identities[:len(plain.Identities)-1] // A smaller one may still fit.
			leftOut(token.Type)
		}
	}
	sealed, err := key.Seal(plain)
	if err != nil {
		return nil, fmt.Errorf("sealing with %s: %w", key, err)
	}
	var chunks []trustedmatch.Chunk
	for i, value := range tmpx.Slots(sealed) {
		chunks = append(chunks, trustedmatch.Chunk{Slot: s.config.Slots[i], Value: value})
	}
	return chunks, nil
}
