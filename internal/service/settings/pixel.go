package settings

import (
	"cmp"
	"time"

	"example.com/capline/internal/support/secret"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

// Signatures is the flags of pixel.Signatures, to which it converts.
type Signatures struct {
	Secret        string   `name:"pixel-secret" help:"Signs a pixel's seller and package."`
	ExtraSecrets  []string `name:"extra-pixel-secrets" help:"Other secrets whose signatures are accepted too, comma-separated. For rotation."`
	AllowUnsigned bool     `name:"allow-unsigned-pixels" help:"Count pixels that have no sig. Anyone who sees a token can then move its impression to any package."`
}

// Validate has kong demand the secret.
func (s Signatures) Validate() error { return cmp.Or(pixel.Signatures(s).Validate(), s.CheckLengths()) }

// CheckLengths names a secret that is too short.
func (s Signatures) CheckLengths() error {
	return cmp.Or(secret.Check("CAPLINE_PIXEL_SECRET", s.Secret), secret.Check("CAPLINE_EXTRA_PIXEL_SECRETS", s.ExtraSecrets...))
}

// Tokens is the flags of pixel.Config.
type Tokens struct {
	MaxTokenAge time.Duration  `name:"max-token-age" default:"24h" help:"Refuse a token that is older than this at the time of its impression, unless its package's play window is longer. 0 is the default, not no limit."`
	Countries   []tmpx.Country `name:"countries" help:"Refuse tokens from other countries than these, such as DE,FR. Default: accept all."`
	Identity    Identity       `embed:""`
}

// Config returns the settings as package pixel takes them.
func (t Tokens) Config() pixel.Config {
	return pixel.Config{MaxTokenAge: t.MaxTokenAge, Countries: t.Countries, Identity: identity.Config(t.Identity)}
}

// Validate has kong refuse a wrong value.
func (t Tokens) Validate() error { return t.Config().Validate() }

// Identity is the flag of identity.Config.
type Identity struct {
	RelyingParties []string `name:"world-id-relying-parties" placeholder:"RP_ID" help:"The relying parties whose World ID tokens are identities."`
}

// Resolver returns the configured resolver.
func (i Identity) Resolver() identity.Resolver { return identity.Config(i).Resolver() }
