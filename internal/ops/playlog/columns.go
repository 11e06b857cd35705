package playlog

import (
	"fmt"
	"maps"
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
	countColumn
	eventColumn
	// From here on they describe a request.
	urlColumn
	requestColumn
	queryColumn
	methodColumn
	statusColumn
	dateColumn
	keyColumn
	purposeColumn
	other
)

// columnNames has each column's own name, and then its names in feeds, nginx's variables
// and AWS's logs. Of those that a file has, the first is read.
var columnNames = [other][]string{
	timeColumn:    {"time", "timestamp(ms)", "msec", "time_iso8601", "time_local", "timestamp"},
	sellerColumn:  {"seller"},
	packageColumn: {"pkg"},
	tokenColumn:   {"tmpx"},
	token2Column:  {"tmpx2"},
	idColumn:      {"imp_id", "impression_id"},
	countColumn:   {"count"},
	eventColumn:   {"event_type", "event"},
	urlColumn:     {"url", "request_url", "request_uri", "cs-uri-stem", "uri", "path"},
	requestColumn: {"request", "request_line"},
	queryColumn:   {"query", "cs-uri-query", "query_string", "args"},
	methodColumn:  {"method", "request_method", "cs-method", "request_verb"},
	statusColumn:  {"status", "sc-status", "elb_status_code", "status_code"},
	dateColumn:    {"date"},
	keyColumn:     {"idempotency_key", "http_idempotency_key"},
	purposeColumn: {"purpose", "sec_purpose", "x_purpose", "x_moz", "http_sec_purpose", "http_purpose", "http_x_purpose", "http_x_moz"},
}

func (c column) String() string { return columnNames[c][0] }

// heading is what a file calls one of its columns.
type heading struct {
	name   string // folded
	column column
	// rank is the name's place in columnNames.
	rank int
}

// basic reports whether the heading is that of time, seller, pkg, tmpx, tmpx2 or imp_id,
// by its own name or by --column. Ids from content rest on this: see contentID.
func (h heading) basic() bool { return h.column <= idColumn && h.rank == 0 }

// inCloudFront reports whether the heading is one that only CloudFront's logs have.
func (h heading) inCloudFront() bool { return h.name == "csuristem" }

// columns finds columns by their names in a file.
type columns struct {
	byName map[string]heading
	// renamed has the name that --column gives a column in the file.
	renamed map[column]string
	// given has the values of --set.
	given [other]string
}

// newColumns takes the options --column, each "ours=theirs", and --set, each "ours=value".
func newColumns(renames, sets []string) (*columns, error) {
	c := &columns{byName: map[string]heading{}, renamed: map[column]string{}}
	for which, names := range columnNames {
		for rank, name := range names {
			c.byName[fold(name)] = heading{fold(name), column(which), rank}
		}
	}
	for _, set := range sets {
		ours, value, _ := strings.Cut(set, "=")
		which := c.heading(ours).column
		if value = strings.TrimSpace(value); value == "" || !slices.Contains([]column{timeColumn, sellerColumn, packageColumn, tokenColumn, countColumn}, which) {
			return nil, fmt.Errorf("--set %.60s: write one of time, seller, pkg, tmpx, count, then = and its value, as in seller=seller-a.example", withoutTokens(set))
		}
		c.given[which] = value
	}
	taken := map[string]heading{}
	for _, rename := range renames {
		ours, theirs, _ := strings.Cut(rename, "=")
		which, name := c.heading(ours).column, fold(theirs)
		if which == other || name == "" && (which <= tokenColumn || !strings.HasSuffix(rename, "=")) {
			return nil, fmt.Errorf("--column %s: write one of time, seller, pkg, tmpx, tmpx2, imp_id, count, event, url, method, status, then = and the file's name for it, as in time=FromDT", rename)
		}
		_, nameTaken := taken[name]
		if _, columnTaken := c.renamed[which]; nameTaken || columnTaken {
			return nil, fmt.Errorf("--column %s: another --column already names one of these", rename)
		}
		if c.renamed[which] = strings.TrimSpace(theirs); name != "" {
			taken[name] = heading{name: name, column: which}
		}
	}
	maps.DeleteFunc(c.byName, func(_ string, h heading) bool { _, renamed := c.renamed[h.column]; return renamed })
	maps.Copy(c.byName, taken)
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
	name = fold(name)
	if h, known := c.byName[name]; known {
		return h
	}
	return heading{name: name, column: other}
}

func (c *columns) headings(names ...string) []heading {
	headings := make([]heading, len(names))
	for i, name := range names {
		headings[i] = c.heading(name)
	}
	return headings
}

// positions has the place of each column among some headings, or -1.
type positions [other]int

func positionsIn(headings []heading) (p positions) {
	for which := range p {
		p[which] = -1
	}
	for i, h := range headings {
		if h.column != other && (p[h.column] < 0 || h.rank < headings[p[h.column]].rank) {
			p[h.column] = i
		}
	}
	return p
}

func (p *positions) has(which column) bool { return p[which] >= 0 }

func (p *positions) hasURL() bool { return p.has(urlColumn) || p.has(requestColumn) }

// missing returns the columns that a header must name, and that these headings do not.
func (c *columns) missing(headings []heading) (missing []column) {
	p := positionsIn(headings)
	for which := range other {
		needed := which == timeColumn || which <= tokenColumn && !p.hasURL()
		if !p.has(which) && (c.renamed[which] != "" || needed && c.given[which] == "") {
			missing = append(missing, which)
		}
	}
	return missing
}
