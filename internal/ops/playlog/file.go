package playlog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/capline/internal/support/blank"
)

// maxTitleLines is how far down a file its header may stand.
const maxTitleLines = 1000

// file finds the rows in a file's lines.
type file struct {
	lines   *lines
	columns *columns
	// skipped counts titles, totals, comments and repeated headers.
	skipped int64

	// logHeadings is set in an access log that has no header.
	logHeadings []heading
	// header is nil there, and in JSON Lines.
	header     *header
	separators []rune
	splitter   splitter
	// nearest is the line that came nearest to being a header.
	nearest nearMiss
}

type nearMiss struct {
	names   []string
	missing []column
}

var (
	// A spreadsheet that saves this line again puts it in quotes, or pads it with cells.
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([^"\pL\pN\x00\x{fffd}])"?[,;\t]*$`)
	objectStart   = regexp.MustCompile(`^\{\s*["}]`)
	documentStart = regexp.MustCompile(`^(\[\s*(\{|\]?$)|\{$)`)
)

// openFile reads up to the first row. A file with nothing in it has no rows, and is no error.
func openFile(lines *lines, columns *columns) (*file, error) {
	f := &file{lines: lines, columns: columns, separators: []rune{',', '\t', ';', '|'}}
	for range maxTitleLines {
		next, ok := lines.peek(0)
		text := blank.Trim(next.text)
		switch {
		case !ok && (f.skipped == 0 || lines.err() != nil):
			return f, lines.err()
		case ok && errorLine.MatchString(text):
			lines.drop(1)
			f.skipped++
			continue
		case ok && !objectStart.MatchString(text) && logCells(text) != nil:
			f.logHeadings = columns.headings(logFields...)
			return f, nil
		case !ok, sealedToken.MatchString(text) && !strings.ContainsAny(text[:1], "{["):
			return nil, f.noHeader()
		case next.tooLong:
			return nil, fmt.Errorf("line %d is longer than %d bytes: the file must have one row to a line", next.number, MaxRowSize)
		case strings.Contains(text, "\x00"):
			return nil, errors.New("the file is not UTF-8 text: unpack it, or name its encoding, as in --encoding utf-16le")
		case objectStart.MatchString(text):
			return f, nil
		case documentStart.MatchString(text):
			return nil, errors.New("the file is JSON, but not JSON Lines, which has one object to a line: `jq -c '.[]'` converts an array, and `jq -c .` indented objects")
		}
		lines.drop(1)
		if f.takeHeader(next.text) {
			return f, nil
		}
		if declared := separatorLine.FindStringSubmatch(strings.TrimLeftFunc(next.text, blank.Is)); declared != nil {
			separator, _ := utf8.DecodeRuneInString(declared[1])
			f.separators = []rune{separator, ',', '\t', ';', '|'}
		}
		if strings.Trim(text, ",;|\t\" ") != "" {
			f.skipped++
		}
	}
	return nil, f.noHeader()
}

// takeHeader makes a line the header if, by some separator, it names every required column.
func (f *file) takeHeader(text string) bool {
	// CloudFront has spaces between its names, and tabs between its cells.
	if names, found := strings.CutPrefix(blank.Trim(text), "#Fields:"); found {
		text = strings.Join(strings.Fields(names), "\t")
	}
	for _, separator := range f.separators {
		names, more, err := f.cellsAt(strings.TrimLeft(text, "\ufeff"), separator)
		if err != nil {
			continue
		}
		headings := f.columns.headings(names...)
		missing := f.columns.missing(headings)
		if len(missing) == 0 {
			f.header = newHeader(separator, headings)
			f.lines.drop(more)
			return true
		}
		if n := f.nearest; n.names == nil || len(missing) < len(n.missing) || len(missing) == len(n.missing) && len(names) > len(n.names) {
			f.nearest = nearMiss{names, missing}
		}
	}
	return false
}

func (f *file) noHeader() error {
	if f.nearest.names == nil {
		f.nearest.missing = f.columns.missing(nil)
	}
	if len(f.nearest.missing) == 0 { // --set has given them all.
		return errors.New("the file has no header above its rows")
	}
	var missing []string
	for _, which := range f.nearest.missing {
		missing = append(missing, cmp.Or(f.columns.renamed[which], which.String()))
	}
	message := fmt.Sprintf("no header above the rows has a column named %s", strings.Join(missing, ", "))
	if names := slices.DeleteFunc(f.nearest.names, func(name string) bool { return blank.Trim(name) == "" }); len(names) > 1 {
		message += fmt.Sprintf("; the nearest has %.500q", withoutTokens(strings.Join(names, ", ")))
	}
	return fmt.Errorf("%s; --column %s=NAME gives the file's name for a column, and --set a value that it lacks", message, f.nearest.missing[0])
}

// headings returns those of the first rows. In JSON Lines each row has its own, and it is nil.
func (f *file) headings() []heading {
	if f.header != nil {
		return f.header.headings
	}
	return f.logHeadings
}

// next returns the next row, if there is one.
func (f *file) next() (row, bool) {
	for {
		first, ok := f.lines.next()
		switch text := blank.Trim(first.text); {
		case !ok:
			return row{}, false
		case first.tooLong:
			return row{line: first.number, err: refuse(RowTooLong, "the row is longer than %d bytes", MaxRowSize)}, true
		case text == "":
		case f.header != nil:
			if next, ok := f.tableRow(first); ok {
				return next, true
			}
		case f.logHeadings != nil:
			if next, ok := f.logRow(first, text); ok {
				return next, true
			}
		case strings.HasPrefix(text, "#") || strings.HasPrefix(text, "//") || text[0] != '{' && errorLine.MatchString(text):
			f.skipped++
		default:
			return row{line: first.number, object: text}, true
		}
	}
}
