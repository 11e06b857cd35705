package identitymatch

import (
	"cmp"

	"example.com/capline/internal/support/secret"
)

// Validate has kong refuse a token that is too short.
func (c *Config) Validate() error {
	return cmp.Or(secret.Check("CAPLINE_MATCH_TOKEN", c.Token), secret.Check("CAPLINE_EXTRA_MATCH_TOKENS", c.ExtraTokens...))
}
