// Package secret refuses secrets and tokens that are short enough to guess.
package secret

import (
	"fmt"
	"unicode/utf8"

	"example.com/capline/internal/support/blank"
)

// MinLength hex digits are 64 bits. One pixel's URL lets anyone try secrets offline, so fewer would not last.
const MinLength = 16

// Check names the variable if one of its values is too short. A blank value is not set, and passes.
func Check(variable string, values ...string) error {
	for _, value := range values {
		if n := utf8.RuneCountInString(blank.Trim(value)); n > 0 && n < MinLength {
			return fmt.Errorf("%s has a value of fewer than %d characters, which can be guessed: use the output of `openssl rand -hex 32`", variable, MinLength)
		}
	}
	return nil
}
