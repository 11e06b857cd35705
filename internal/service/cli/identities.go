package cli

import (
	"errors"
	"fmt"

	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/seller"
)

// sellerFlag is embedded by every command that takes identities.
type sellerFlag struct {
	Seller seller.URL `env:"-" placeholder:"URL" help:"The seller that sends these identities. A publisher_first_party id needs it."`
}

func explainNoSeller(err error) error {
	if errors.Is(err, identity.ErrNoSeller) {
		return fmt.Errorf("%w: add --seller", err)
	}
	return err
}
