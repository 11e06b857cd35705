package identitymatch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/capline/internal/engine/offer"
	"example.com/capline/internal/engine/tally"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/tmpx"
)

// Config is identity-match's settings. A zero value has its default, except KeyDelay.
type Config struct {
	Token       string   `name:"match-token" help:"Bearer token of callers."`
	ExtraTokens []string `name:"extra-match-tokens" help:"Other tokens that are accepted too, comma-separated. For rotation."`
	RouterKeys  string   `name:"router-keys" placeholder:"FILE" help:"JWK Set of the Ed25519 keys whose request signatures are accepted. It is read again when it changes."`
	ProviderURL string   `name:"provider-url" placeholder:"URL" help:"This provider's endpoint, exactly as routers have it registered. Their signatures cover it."`

	Keys     string          `name:"tmpx-keys" placeholder:"FILE" help:"JWK Set of the TMPX keys; public ones suffice. It is read again when it changes."`
	KeyDelay time.Duration   `name:"tmpx-key-delay" default:"5m" help:"Seal with a new key only this long after its iat, so that every ingest has it first."`
	Country  tmpx.Country    `name:"token-country" default:"US" help:"The country that is sealed into tokens."`
	Slots    []string        `name:"tmpx-slots" default:"tmpx,tmpx2" help:"The one or two slot ids that this provider has registered."`
	Priority []identity.Type `name:"identity-priority" placeholder:"TYPE" help:"The identity types that go first when not all fit the slots. The rest follow as uid2,euid,rampid,rampid_derived,hashed_email,pairid,maid,id5,publisher_first_party."`

	ServeWindow         time.Duration `name:"serve-window" default:"60s" help:"How long a publisher may serve each eligible package once before it asks again: 1s to 300s."`
	Hold                time.Duration `name:"hold" placeholder:"DURATION" help:"How long an answer under a strict policy holds what it offered, unless its pixels come: from the serve window to 24h. Default: a minute more than the serve window."`
	ServeUnidentified   bool          `name:"serve-unidentified" help:"Offer packages that have a policy to requests with no usable identity. No cap holds for those."`
	ServeWhileRestoring bool          `name:"serve-while-restoring" help:"Offer packages that have a policy while lost cap state is being restored. Capped users may then get them."`
	RequireConsent      bool          `name:"require-consent" help:"Refuse requests that have no consent object. Always so when the token country is in the EEA, the UK or Switzerland."`

	// Tallies takes the unusable identities. It may be nil.
	Tallies *tally.Recorder `kong:"-"`
}

// usualPriority puts deterministic graphs before probabilistic and publisher-scoped ids, as AdCP suggests.
var usualPriority = []identity.Type{
	identity.UID2, identity.EUID, identity.RampID, identity.RampIDDerived, identity.HashedEmail,
	identity.PairID, identity.MAID, identity.ID5, identity.PublisherFirstParty,
}

// consentCountries are the EEA, the United Kingdom and Switzerland.
var consentCountries = strings.Fields("AT BE BG CH CY CZ DE DK EE ES FI FR GB GR HR HU IE IS IT LI LT LU LV MT NL NO PL PT RO SE SI SK")

// These are AdCP's limits.
const (
	maxServeWindow = 300 * time.Second
	maxSlots       = 2
)

var slotPattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]{0,63}$`)

// normalize fills in the defaults, and names a setting that is wrong.
func (c *Config) normalize() (err error) {
	c.ServeWindow = cmp.Or(c.ServeWindow, time.Minute)
	c.Hold = cmp.Or(c.Hold, c.ServeWindow+holdMargin)
	c.ProviderURL = strings.TrimRight(strings.TrimSpace(c.ProviderURL), "/")
	c.Priority = slices.Concat(c.Priority, usualPriority)
	if len(c.Slots) == 0 {
		c.Slots = []string{"tmpx", "tmpx2"}
	}
	if c.Country, err = tmpx.ParseCountry(string(cmp.Or(c.Country, "US"))); err != nil {
		return fmt.Errorf("CAPLINE_TOKEN_COUNTRY: %w", err)
	}
	c.RequireConsent = c.RequireConsent || slices.Contains(consentCountries, string(c.Country))

	badSlot := func(slot string) bool { return !slotPattern.MatchString(slot) }
	switch {
	case strings.TrimSpace(c.Token) == "" && c.RouterKeys == "":
		return errors.New("CAPLINE_MATCH_TOKEN is not set: give it a long random value, or set CAPLINE_ROUTER_KEYS")
	case c.RouterKeys != "" && c.ProviderURL == "":
		return errors.New("CAPLINE_PROVIDER_URL is not set: routers' signatures cover it")
	case c.ServeWindow < time.Second || c.ServeWindow > maxServeWindow || c.ServeWindow%time.Second != 0:
		return errors.New("CAPLINE_SERVE_WINDOW must be whole seconds, from 1s to 300s")
	case c.Hold < c.ServeWindow || c.Hold > offer.MaxHold:
		return errors.New("CAPLINE_HOLD must be from CAPLINE_SERVE_WINDOW to 24h")
	case c.KeyDelay < 0:
		return errors.New("CAPLINE_TMPX_KEY_DELAY must not be negative")
	case len(c.Slots) > maxSlots || slices.ContainsFunc(c.Slots, badSlot) || len(c.Slots) == maxSlots && c.Slots[0] == c.Slots[1]:
		return errors.New("CAPLINE_TMPX_SLOTS must be one or two distinct ids, each a letter and then up to 63 letters, digits or _")
	}
	return nil
}
