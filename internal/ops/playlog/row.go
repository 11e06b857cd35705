package playlog

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"example.com/capline/internal/support/blank"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/pixel"
)

// row is what should be one impression: cells under headings, or a JSON object
// that is yet to be read, or the reason why it is neither.
type row struct {
	line     int64
	headings []heading
	cells    []string
	object   string
	err      error
}

// size is about how much memory the row holds.
func (r *row) size() int {
	const perRow, perCell = 128, 16
	size := perRow + len(r.object)
	for _, cell := range r.cells {
		size += perCell + len(cell)
	}
	return size
}

// readObject turns the row's JSON object into cells. A number keeps its
// digits: as a float, an id of 19 digits would lose the last three.
func (r *row) readObject(columns *columns) (err error) {
	text := strings.TrimSuffix(r.object, ",")
	// Not gjson.Valid, which has no limit on depth, and takes 100 MB of stack for a row of brackets.
	if !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
		return refuse(MalformedRow, "the line is not one JSON object, or is nested more than 10,000 deep")
	}
	const usualFields = 8
	r.headings, r.cells = make([]heading, 0, usualFields), make([]string, 0, usualFields)
	gjson.Parse(text).ForEach(func(name, value gjson.Result) bool {
		heading, cell := columns.heading(name.Str), value.Raw
		if value.Type == gjson.String {
			cell = blank.Trim(value.Str)
		}
		if value.Type == gjson.JSON && (heading.basic() || heading.column == idColumn) && blank.Trim(cell[1:len(cell)-1]) != "" {
			err = refuse(MalformedRow, "%s is an object or an array, and must be a string or a number", heading.column)
		}
		r.headings, r.cells = append(r.headings, heading), append(r.cells, cell)
		return err == nil
	})
	return err
}

// values holds a row's cell for each column.
type values struct {
	cell [other]string
	at   positions
}

func (r *row) values(columns *columns) (v values, err error) {
	r.cells = r.cells[:min(len(r.cells), len(r.headings))]
	v.at = positionsIn(r.headings)
	for i, cell := range r.cells {
		switch h := r.headings[i]; {
		case h.column == other || cell == "" || h.rank != r.headings[v.at[h.column]].rank:
		case v.cell[h.column] == "":
			v.cell[h.column] = cell
		case v.cell[h.column] != cell && h.column <= eventColumn:
			return v, refuse(MalformedRow, "two columns are named %s, and they differ", h.column)
		}
	}
	for which, given := range &columns.given {
		if given != "" && pixel.Absent(v.cell[which]) {
			v.cell[which] = given
		}
	}
	// CloudFront has the date and the time of day apart, in UTC.
	if clock := v.cell[timeColumn]; v.at.has(dateColumn) && !startsLikeTime(clock) && slices.ContainsFunc(r.headings, heading.inCloudFront) {
		v.cell[timeColumn] = v.cell[dateColumn] + "T" + clock + "Z"
	}
	return v, nil
}

// pixel returns the values of a row that has them in columns of their own.
func (r *row) pixel(v *values) (p pixel.Values, err error) {
	p = pixel.Values{Seller: v.cell[sellerColumn], Package: v.cell[packageColumn], Token: v.cell[tokenColumn], Token2: v.cell[token2Column]}
	// Otherwise a token under another name would make its row context-only, and cap nobody.
	if pixel.Absent(p.Token) {
		if i := slices.IndexFunc(r.cells, sealedToken.MatchString); i >= 0 {
			return p, refuse(MalformedRow, "tmpx has no value, but the column %.60q holds a token: if that is the one, name it with --column tmpx=NAME", r.headings[i].name)
		}
	}
	if strings.Count(p.Package, `"`)%2 == 1 && strings.Trim(p.Package, `"`) != p.Package {
		return p, refuse(MalformedRow, "pkg starts or ends with a stray quote")
	}
	// No spreadsheet has formatted JSON, or the value of --set.
	inTable := r.object == "" && v.at.has(packageColumn)
	if inTable && pointGrouped.MatchString(p.Package) {
		return p, refuse(RoundedNumber, "pkg is %.40s, which may be a number with points between its thousands: format the column as text, or if the points belong to the id, import JSON Lines", p.Package)
	}
	if p.Package, err = plainName(packageColumn, p.Package, inTable); err == nil {
		p.ImpressionID, err = r.ownID(v)
	}
	return p, err
}

var spreadsheetError = regexp.MustCompile(`^#[\pL/0]+[!?]$`)

// ownID returns the id in the row's column for it, or "". It leans further toward "" than a
// pixel's test, since an id from the row's content loses nothing: "0", "..." and "#DIV/0!" are no ids.
func (r *row) ownID(v *values) (string, error) {
	id, err := plainName(idColumn, v.cell[idColumn], r.object == "")
	if !strings.ContainsFunc(id, func(r rune) bool { return r != '0' && (unicode.IsLetter(r) || unicode.IsDigit(r)) }) ||
		pixel.Absent(id) || id[0] == '#' && spreadsheetError.MatchString(id) {
		return "", err
	}
	return id, nil
}

// idSpace is the namespace of ids from content. Changing it, or what contentID
// hashes, makes a file that is imported again count twice.
var idSpace = uuid.MustParse("b6a1e0f4-27c3-4d58-9e0b-6f3d82c5a791")

// contentID names a row by what it says, not by how: the format, the order of
// columns and the spelling of the time, the seller and "no value" do not
// matter. Other columns do, since only a screen's name may tell two plays
// apart. One without a heading is a row number.
func (r *row) contentID(e *event.Exposure, at time.Time) string {
	var others []string
	for i, cell := range r.cells {
		if h := r.headings[i]; !h.basic() && h.name != "" && !pixel.Absent(cell) {
			others = append(others, h.name+"="+withoutNumberMarks(cell))
		}
	}
	slices.Sort(others)
	content := fmt.Appendf(nil, "%d %s %q %q %s ", at.UnixMicro(), e.Package.Seller, e.Package.ID, others, e.Nonce)
	for _, key := range e.Identities {
		content = key.AppendHex(content)
	}
	return uuid.NewSHA1(idSpace, content).String()
}

// nthID names the nth impression of a row with a count. The first has the row's own id.
func nthID(id string, n int) string {
	if n == 1 {
		return id
	}
	return uuid.NewSHA1(idSpace, fmt.Appendf(nil, "impression %d of %s", n, id)).String()
}
