package store

import (
	"errors"

	"github.com/valkey-io/valkey-go"
)

// Security says how connections to Valkey are encrypted and authenticated, beyond what a URL can.
type Security struct{}

// clientOption's errors never repeat the URL, which may hold a password.
func (Security) clientOption(url string) (valkey.ClientOption, error) {
	option, err := valkey.ParseURL(url)
	if err != nil {
		return option, errors.New("is not a URL such as valkey://host:6379; the schemes are valkey, valkeys, redis and rediss")
	}
	return option, nil
}
