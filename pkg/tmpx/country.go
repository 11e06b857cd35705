package tmpx

import (
	"errors"
	"strings"
)

// Country is an ISO 3166-1 alpha-2 code, in upper case. It is empty in an
// opened token that names none.
type Country string

var errCountry = errors.New("a country is two letters, such as US")

// ParseCountry reads a country in any case.
func ParseCountry(text string) (Country, error) {
	country := Country(strings.ToUpper(strings.TrimSpace(text)))
	if !country.valid() {
		return "", errCountry
	}
	return country, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Country) UnmarshalText(text []byte) (err error) {
	*c, err = ParseCountry(string(text))
	return err
}

func (c Country) valid() bool {
	return len(c) == 2 && 'A' <= min(c[0], c[1]) && max(c[0], c[1]) <= 'Z'
}
