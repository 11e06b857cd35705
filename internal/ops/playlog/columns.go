package playlog

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// column is one of the columns that an import reads, or other.
type column int

const (
	timeColumn column = iota
	sellerColumn
	packageColumn
	tokenColumn
	token2Column
	idColumn
	other
)

var columnNames = [other]string{"time", "seller", "pkg", "tmpx", "tmpx2", "imp_id"}

func (c column) String() string { return columnNames[c] }

// heading is what a file calls one of its columns.
type heading struct {
	name   string // folded
	column column
}

// columns finds columns by their names in a file.
type columns struct {
	byName map[string]column
	// spelled is each column's name in the file, as the user gave it.
	spelled [other]string
	// required is what a header must name.
	required []column
}

// newColumns takes the --column options, each "ours=theirs".
func newColumns(renames []string) (*columns, error) {
	c := &columns{
		byName: map[string]column{}, spelled: columnNames,
		required: []column{timeColumn, sellerColumn, packageColumn, tokenColumn},
	}
	var renamed []column
	for _, rename := range renames {
		ours, theirs, _ := strings.Cut(rename, "=")
		which := column(slices.IndexFunc(columnNames[:], func(name string) bool { return fold(name) == fold(ours) }))
		if which < 0 || fold(theirs) == "" {
			return nil, fmt.Errorf("--column %s: write one of %s, then = and the file's name for it, as in time=FromDT", rename, strings.Join(columnNames[:], ", "))
		}
		if _, taken := c.byName[fold(theirs)]; taken || slices.Contains(renamed, which) {
			return nil, fmt.Errorf("--column %s: another --column already names one of these", rename)
		}
		renamed = append(renamed, which)
		c.byName[fold(theirs)], c.spelled[which] = which, strings.TrimSpace(theirs)
		if !slices.Contains(c.required, which) {
			c.required = append(c.required, which)
		}
	}
	for which := range other {
		if _, taken := c.byName[fold(which.String())]; !taken && !slices.Contains(renamed, which) {
			c.byName[fold(which.String())] = which
		}
	}
	return c, nil
}

// fold drops the case, spacing and punctuation of a name, so that "Imp ID" is imp_id.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (c *columns) heading(name string) heading {
	h := heading{fold(name), other}
	if which, known := c.byName[h.name]; known {
		h.column = which
	}
	return h
}

// missing returns the required columns that are not among the headings.
func (c *columns) missing(headings []heading) []column {
	return slices.DeleteFunc(slices.Clone(c.required), func(which column) bool {
		return slices.ContainsFunc(headings, func(h heading) bool { return h.column == which })
	})
}
