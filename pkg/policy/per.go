package policy

import (
	"fmt"
	"slices"
)

// Per says whose impressions a policy counts. The values are AdCP's reach units.
type Per string

// The values. All but Individuals mean the same as none: an identity's own impressions.
const (
	// Individuals also counts those of the identities that have arrived on one impression with it.
	Individuals Per = "individuals"
	Devices     Per = "devices"
	Cookies     Per = "cookies"
	Accounts    Per = "accounts"
)

// Pers lists the values.
func Pers() []Per { return []Per{Individuals, Devices, Cookies, Accounts} }

func (p Policy) checkPer() error {
	if p.Per == "" || slices.Contains(Pers(), p.Per) {
		return nil
	}
	switch p.Per {
	case "households":
		return fmt.Errorf("a request does not say which identities share a household, so that cannot be counted: use %s", Individuals)
	case "custom":
		return fmt.Errorf("custom does not say what to count: use %s, or leave it out", Individuals)
	default:
		return fmt.Errorf("it is %s, %s, %s or %s, not %q", Individuals, Devices, Cookies, Accounts, string(p.Per))
	}
}

// CountsWhenAsked reports whether Identity Match must count the logs for each request, beside reading cap state.
func (p Policy) CountsWhenAsked() bool { return p.Strict || p.Per == Individuals }
