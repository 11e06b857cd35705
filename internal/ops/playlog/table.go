package playlog

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// maxRowLines is the most lines that a quoted cell may span. It bounds the look-ahead after a stray quote.
const maxRowLines = 100

// header is the layout of the rows below it.
type header struct {
	separator rune
	headings  []heading
	// time is the position of the time cell, and needed how many cells reach the last required column.
	time, needed int
	// ofRequests says that a URL stands in for the token.
	ofRequests bool
}

func newHeader(separator rune, headings []heading) *header {
	at := positionsIn(headings)
	h := &header{separator: separator, headings: headings, time: max(0, at[timeColumn])}
	if at.has(dateColumn) && slices.ContainsFunc(headings, heading.inCloudFront) {
		h.time = at[dateColumn]
	}
	needed := []int{at[timeColumn], at[sellerColumn], at[packageColumn], at[tokenColumn]}
	if h.ofRequests = !at.has(tokenColumn) && at.hasURL(); h.ofRequests {
		needed = append(needed, at[urlColumn], at[requestColumn], at[queryColumn])
	}
	h.needed = slices.Max(needed) + 1
	return h
}

// cellsAt returns the cells of the row that starts in a line, and how many of
// the file's next lines its quoted cells take.
func (f *file) cellsAt(first string, separator rune) (cells []string, more int, err error) {
	if cells, err = f.splitter.split(first, separator); !errors.Is(err, errOpenQuote) {
		return cells, 0, err
	}
	// Two stray quotes make a well-formed cell of all the rows between them.
	// So a cell never runs over a line that could be a row, or over a token.
	text := []string{first}
	for n, size := 0, len(first); n < maxRowLines; n++ {
		next, ok := f.lines.peek(n)
		if size += len(next.text); !ok || next.tooLong || size > MaxRowSize || f.couldBeRow(next.text) {
			break
		}
		text = append(text, next.text)
		if strings.Count(next.text, `"`)%2 == 0 {
			continue
		}
		if cells, err := f.splitter.parse(strings.Join(text, "\n"), separator, false); err == nil && !slices.ContainsFunc(cells, holdsRows) {
			return cells, n + 1, nil
		}
		break
	}
	return nil, 0, err
}

func holdsRows(cell string) bool {
	return strings.Contains(cell, "\n") && sealedToken.MatchString(cell)
}

func (f *file) couldBeRow(text string) bool {
	h := f.header
	if h == nil {
		return sealedToken.MatchString(text)
	}
	cells := strings.Split(text, string(h.separator))
	if len(cells) < h.needed {
		return false
	}
	// The end of a cell can look like a row too, but then a quote closes it before the time.
	return startsLikeTime(strings.Trim(cells[h.time], ` "`)) && strings.Count(strings.Join(cells[:h.time], ""), `"`)%2 == 0
}

// tableRow returns the row that starts in a line, or false for a line that holds no impression.
func (f *file) tableRow(first line) (row, bool) {
	h := f.header
	cells, more, err := f.cellsAt(first.text, h.separator)
	filled := 0
	for i, cell := range cells {
		if cells[i] = clean(cell); cells[i] != "" {
			filled++
		}
	}
	timed := h.time < len(cells) && startsLikeTime(cells[h.time])
	// Files that were joined repeat the header, not always with the same columns.
	if !timed && filled > 0 && f.takeHeader(first.text) {
		f.skipped++
		return row{}, false
	}
	f.lines.drop(more)
	switch {
	case err != nil:
	case filled == 0:
		return row{}, false
	case (!timed || filled == 1 && !first.unended) && h.isRemark(cells):
		f.skipped++
		return row{}, false
	default:
		err = h.fit(cells, first.unended)
	}
	return row{line: first.number, headings: h.headings, cells: cells, err: err}, true
}

// fit refuses cells that may not stand under their headings. Some writers
// leave out the empty cells at the end of a row, and some add more.
func (h *header) fit(cells []string, unended bool) error {
	switch width := len(h.headings); {
	case len(cells) > width && strings.Join(cells[width:], "") != "":
		return refuse(MalformedRow, "the row has %d cells and the header has %d: put quotes around a cell that holds %q", len(cells), width, h.separator)
	case len(cells) < h.needed:
		return refuse(MalformedRow, "the row has %d cells and the header has %d, with %q between them", len(cells), width, h.separator)
	case unended && len(cells) < width && h.headings[len(cells)].name != "":
		return refuse(MalformedRow, "the file ends in this row, after %d of %d cells: it may be cut short", len(cells), width)
	}
	return nil
}

// remarkLabel matches the first cell of a total, a comment or a line such as "Exported:".
var remarkLabel = regexp.MustCompile(`(?i)\b((sub|sous-)?tota(l[es]?|al|ux)|sum|\w*summe|gesamt\w*|somme|suma)\b|合計|小計|总计|合计|^#( |$|#)|^//|:$`)

// impressionPart matches a seller or a time. A date alone may be a title.
var impressionPart = regexp.MustCompile(`://|^\d{4}[-/.\d]+[T ]\d|^\d{9}|^\d[.,]\d+[eE]`)

// isRemark reports whether cells that have no time are a title, a total or a
// comment. Whatever has a token, or looks like a broken row, is not.
func (h *header) isRemark(cells []string) bool {
	filled := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
	switch {
	case slices.ContainsFunc(filled, sealedToken.MatchString):
		return false
	case remarkLabel.MatchString(filled[0]):
		return true
	case impressionPart.MatchString(filled[0]):
		return false
	}
	return len(filled) == 1 || len(filled) == 2 && cells[0] != "" && !strings.Contains(filled[1], "://") || h.onlyOthers(cells)
}

// onlyOthers reports whether every column that names an impression is empty, as in a row of sums or units.
func (h *header) onlyOthers(cells []string) bool {
	for i, cell := range cells {
		if cell != "" && (i >= len(h.headings) || h.headings[i].basic() || h.ofRequests && h.headings[i].column == urlColumn) {
			return false
		}
	}
	return true
}
