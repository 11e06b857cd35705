package policy

import (
	"fmt"
	"regexp"
)

// MaxLabelLength is the longest label, in bytes.
const MaxLabelLength = 256

// Label names what a policy caps: AdCP's fcap_key, such as "campaign:42".
type Label string

var labelPattern = regexp.MustCompile(`^[a-zA-Z0-9_-]+(:[a-zA-Z0-9_-]+)+$`)

// ParseLabel returns text as a label, or says why it is not one.
func ParseLabel(text string) (Label, error) {
	return Label(text), Label(text).Validate()
}

// Validate says why l is not a label, if it is not.
func (l Label) Validate() error {
	if len(l) > MaxLabelLength {
		return fmt.Errorf("a label has at most %d characters, and this one has %d", MaxLabelLength, len(l))
	}
	if !labelPattern.MatchString(string(l)) {
		return fmt.Errorf("%q is not a label: write two or more segments of letters, digits, _ and -, joined by colons, as in campaign:42", string(l))
	}
	return nil
}
