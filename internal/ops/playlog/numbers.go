package playlog

import (
	"regexp"
	"strings"
	"unicode"
)

// This file undoes, or refuses, what spreadsheets and data frames do to a name that looks like a number.

// numberMarks stand between a number's thousands, or before its fraction.
const numberMarks = ",.'’ \u00a0\u202f"

var (
	// rounded matches a number with more than the 15 digits that a float keeps. "12e45" does not match, and may be hex.
	rounded = regexp.MustCompile(`^-?(\d[.,]\d+[eE]\+?\d+|\d[eE]\+\d+|\d{16,}[.,]0+)$`)
	// wholeFloat matches what a column with gaps makes of 4200. The package "2.0" is more likely a version.
	wholeFloat   = regexp.MustCompile(`^(\d{3,})[.,]0$`)
	thousands    = regexp.MustCompile(`^[1-9]\d{0,2}([` + numberMarks + `]\d{3})+$`)
	pointGrouped = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+$`)
)

const unrounded = "import the original file, not one that a spreadsheet has saved"

// plainName returns a package's or an impression's id as it was first written.
// It refuses one that has lost a part of itself, and so may now equal another.
func plainName(which column, name string, inTable bool) (string, error) {
	switch {
	case strings.ContainsRune(name, unicode.ReplacementChar):
		return "", refuse(BadEncoding, "%s is not valid text: name the file's encoding, as in --encoding windows-1252", which)
	case !strings.ContainsAny(name, numberMarks+"+"):
		return name, nil
	case rounded.MatchString(name):
		return "", refuse(RoundedNumber, "%s is %.40s, a number whose last digits are lost: %s", which, name, unrounded)
	case inTable && thousands.MatchString(name):
		return withoutNumberMarks(name), nil
	}
	return wholeFloat.ReplaceAllString(name, "$1"), nil
}

// withoutNumberMarks makes 1,234.5 and 1.234,5 the same. It leaves other text as it is.
func withoutNumberMarks(cell string) string {
	if strings.Trim(cell, "0123456789"+numberMarks) != "" {
		return cell
	}
	return fold(cell)
}
