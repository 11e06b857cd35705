package playlog

import (
	"bufio"
	"encoding/csv"
	"errors"
	"regexp"
	"strings"
	"unicode"

	"example.com/capline/internal/support/blank"
)

// errOpenQuote says that a quoted cell goes on past the end of the text, or never ends.
var errOpenQuote = refuse(MalformedRow, "a quote opens a cell, and none closes it")

// splitter cuts the text of one row into cells. It gives encoding/csv one row
// at a time: over a whole file, one stray quote takes all later rows into its cell.
type splitter struct {
	text   strings.Reader
	buffer bufio.Reader
}

// parse reads text as one record of RFC 4180. With lazy, an unquoted cell may hold a quote.
func (s *splitter) parse(text string, separator rune, lazy bool) ([]string, error) {
	s.text.Reset(text)
	s.buffer.Reset(&s.text)
	reader := csv.NewReader(&s.buffer)
	reader.Comma, reader.LazyQuotes = separator, lazy
	reader.TrimLeadingSpace = !unicode.IsSpace(separator) // It would take empty cells for space.
	return reader.Read()
}

// split returns the cells of a row, or errOpenQuote.
func (s *splitter) split(text string, separator rune) ([]string, error) {
	if !strings.Contains(text, `"`) {
		return strings.Split(text, string(separator)), nil
	}
	cells, err := s.parse(text, separator, false)
	if errors.Is(err, csv.ErrBareQuote) { // 55" screen
		cells, err = s.parse(text, separator, true)
	}
	switch {
	case err == nil:
		return cells, nil
	case strings.Count(text, `"`)%2 == 1:
		return nil, errOpenQuote
	}
	// The writer does not quote, as in `"Big" screen`, or pads after the quote.
	return strings.Split(text, string(separator)), nil
}

// keptAsText matches the ways to stop a spreadsheet from taking a cell for a
// number, ="007" and '007, and quotes that are left around a cell.
var keptAsText = regexp.MustCompile(`^(?:=?"([^"]*)"|'([^']*)'|'(\d[^']*))$`)

// clean returns what a cell says.
func clean(cell string) string {
	if cell = blank.Trim(cell); cell != "" && strings.ContainsAny(cell[:1], `="'`) {
		return blank.Trim(keptAsText.ReplaceAllString(cell, "$1$2$3"))
	}
	return cell
}
