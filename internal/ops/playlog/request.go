package playlog

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.com/capline/internal/support/unescape"
	"example.com/capline/pkg/pixel"
)

// request is what a row says of an HTTP request.
type request struct{ method, url string }

// cloudFrontEscapes undoes what CloudFront does to a URL in its log. It escapes more than
// these, such as braces, but a pixel reads those alike either way.
var cloudFrontEscapes = strings.NewReplacer("%25", "%", "%23", "#", "%5C", `\`, "%5c", `\`)

// request returns the row's request, or false if the row has the pixel's values in columns
// of their own. A URL beside those is a page's.
func (r *row) request(v *values) (request, bool) {
	if !v.at.hasURL() || v.at.has(sellerColumn) && v.at.has(packageColumn) && v.at.has(tokenColumn) {
		return request{}, false
	}
	q := request{v.cell[methodColumn], v.cell[urlColumn]}
	if method, target, found := strings.Cut(cmp.Or(v.cell[requestColumn], q.url), " "); found && strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		q = request{method, target}
		if end := strings.LastIndex(target, " HTTP/"); end >= 0 {
			q.url = target[:end]
		}
	}
	q.url = cmp.Or(q.url, v.cell[requestColumn])
	if query := v.cell[queryColumn]; query != "" && query != "-" && !strings.Contains(q.url, "?") {
		q.url += "?" + strings.TrimPrefix(query, "?")
	}
	if slices.ContainsFunc(r.headings, heading.inCloudFront) {
		q.url = cloudFrontEscapes.Replace(q.url)
	}
	if !strings.ContainsAny(q.url, "/=") { // The whole URL was encoded, as one value.
		q.url = unescape.Percent(q.url)
	}
	// A JSON object with a package may be a context-only play. A table says by its header what its rows are.
	isPlay := v.at.has(tokenColumn) && v.at.has(packageColumn) || r.object != "" && v.at.has(packageColumn)
	return q, q.isPixel() || !isPlay && !slices.ContainsFunc(r.cells, isToken)
}

// isToken reports whether a cell is a token, and not a URL that has one.
func isToken(cell string) bool {
	return !strings.ContainsAny(cell, "/=% ") && sealedToken.MatchString(cell)
}

// isPixel also takes a URL without its scheme, a path under a prefix that a proxy strips, and a query alone.
func (q request) isPixel() bool {
	if pixel.HasPath(q.url) {
		return true
	}
	path, query, _ := strings.Cut(q.url, "?")
	if path == "" || strings.Contains(path, "=") && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "http") {
		path, query = pixel.Path, q.url
	}
	return strings.HasSuffix(path, pixel.Path) && strings.Contains(query, "seller=")
}

// methodCounts has HTTP's methods. A row that names none counts.
var methodCounts = map[string]bool{
	"": true, http.MethodGet: true, http.MethodPost: true,
	http.MethodHead: false, http.MethodOptions: false, http.MethodPut: false, http.MethodPatch: false,
	http.MethodDelete: false, http.MethodConnect: false, http.MethodTrace: false,
}

func (r *row) isPrefetch() bool {
	for i, cell := range r.cells {
		if r.headings[i].column == purposeColumn && pixel.IsPrefetch(cell) {
			return true
		}
	}
	return false
}

// loggedPixel returns the values that ingest took, or would have taken, from a request. They
// are not tidied as a table's cells are, so that they give the id that the live pixel got.
func (im *Importer) loggedPixel(r *row, v *values, q request) (p pixel.Values, _ Omission, err error) {
	switch counts, known := methodCounts[strings.ToUpper(q.method)]; {
	case q.url == "" && !v.at.has(statusColumn):
		return p, "", refuse(MalformedRow, "url has no value")
	case !q.isPixel():
		return p, NotAPixel, nil
	case !known:
		return p, "", refuse(MalformedRow, "method is %.40q, which is none of HTTP's: if the column means something else, give --column method=", withoutTokens(q.method))
	case !counts || r.isPrefetch():
		return p, Ignored, nil
	}
	if p, err = pixel.ParseURL(q.url); err != nil {
		return p, "", err
	}
	if key := v.cell[keyColumn]; !pixel.Absent(key) {
		p.IdempotencyKey = key
	}
	if isNamed(&p) {
		return p, "", nil
	}
	// Ingest gives such a pixel a random id, which no log has. Only the status tells whether it has counted.
	switch status, err := v.status(); {
	case err != nil:
		return p, "", err
	case status/100 == 2 && !im.withoutIngest:
		return p, Answered, nil
	case status/100 == 3 && status != http.StatusNotModified:
		return p, Redirected, nil
	}
	p.ImpressionID, err = r.ownID(v)
	return p, "", err
}

// status returns the status of the row's request, or 0 if it got none. A data frame writes 200 as 200.0.
func (v *values) status() (int, error) {
	text := v.cell[statusColumn]
	if pixel.Absent(text) {
		return 0, nil
	}
	code, _, _ := strings.Cut(text, " ") // 200 OK
	status, err := strconv.ParseFloat(strings.Replace(code, ",", ".", 1), 64)
	if err != nil {
		return 0, refuse(MalformedRow, "status is %.40q, which is none of HTTP's: if the column means something else, give --column status=", withoutTokens(text))
	}
	return int(status), nil
}

// isNamed reports whether a pixel gets the same id each time that it is read.
func isNamed(p *pixel.Values) bool {
	return !pixel.Absent(p.ImpressionID) || !pixel.Absent(p.IdempotencyKey)
}
